#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "checkpoint/float_arrays.h"
#include "checkpoint/model_errors.h"

namespace fluister {
namespace {

using protozero::pbf_wire_type;
using protozero::tag_and_type;

// The numbers of the fields in onnx.proto.
constexpr std::uint32_t kModelGraph = tag_and_type(7, pbf_wire_type::length_delimited);
constexpr std::uint32_t kGraphInitializer = tag_and_type(5, pbf_wire_type::length_delimited);
constexpr std::uint32_t kTensorDimension = tag_and_type(1, pbf_wire_type::varint);
constexpr std::uint32_t kTensorType = tag_and_type(2, pbf_wire_type::varint);
constexpr std::uint32_t kTensorName = tag_and_type(8, pbf_wire_type::length_delimited);
constexpr std::uint32_t kTensorRawData = tag_and_type(9, pbf_wire_type::length_delimited);
constexpr std::int64_t kOnnxFloatType = 1;

void add_initializer(protozero::pbf_reader tensor, const std::filesystem::path& path, FloatArrays& arrays) {
  FloatArrays::Dimensions dimensions;
  std::int64_t type = 0;
  std::string name;
  protozero::data_view bytes;
  while (tensor.next()) {
    switch (tensor.tag_and_type()) {
      case kTensorDimension:
        dimensions.push_back(tensor.get_int64());
        break;
      case kTensorType:
        type = tensor.get_int64();
        break;
      case kTensorName:
        name = tensor.get_string();
        break;
      case kTensorRawData:
        bytes = tensor.get_view();
        break;
      default:
        tensor.skip();
    }
  }
  if (type != kOnnxFloatType || bytes.empty()) return;
  std::vector<float>& values = arrays.add(name, dimensions);
  if (bytes.size() != values.size() * sizeof(float)) fail_damaged(path, quote(name) + " has the wrong number of bytes");
  std::memcpy(values.data(), bytes.data(), bytes.size());
}

template <typename Visit>
void for_each_message(protozero::pbf_reader parent, std::uint32_t field, const Visit& visit) {
  while (parent.next()) parent.tag_and_type() == field ? visit(parent.get_message()) : parent.skip();
}

}  // namespace

FloatArrays read_onnx_initializers(const std::filesystem::path& path) try {
  const std::string bytes = read_file(path, FloatArrays::kMaxBytes);
  FloatArrays arrays(path);
  for_each_message(protozero::pbf_reader(bytes), kModelGraph, [&](protozero::pbf_reader graph) {
    for_each_message(graph, kGraphInitializer,
                     [&](protozero::pbf_reader tensor) { add_initializer(tensor, path, arrays); });
  });
  return arrays;
} catch (const protozero::exception& error) {
  fail(ErrorKind::bad_model, "{} is not an ONNX model, or it is damaged ({}).", path.string(), error.what());
}

}  // namespace fluister
