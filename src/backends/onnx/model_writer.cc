#include "backends/onnx/model_writer.h"

#include <utility>

#include "base/overloaded.h"

namespace fluister::onnx {
namespace {

using Message = protozero::pbf_writer;

// The fields of onnx.proto's messages.
namespace field {
enum Model { kIrVersion = 1, kGraph = 7, kOpset = 8 };
enum Opset { kOpsetDomain = 1, kOpsetVersion = 2 };
enum Graph { kNode = 1, kGraphName = 2, kInitializer = 5, kInput = 11, kOutput = 12 };
enum Node { kNodeInput = 1, kNodeOutput = 2, kNodeName = 3, kNodeType = 4, kAttribute = 5, kNodeDomain = 7 };
enum Attribute { kAttributeName = 1, kFloat = 2, kInteger = 3, kIntegers = 8, kAttributeType = 20 };
enum Tensor { kDims = 1, kDataType = 2, kTensorName = 8, kRawData = 9 };
enum ValueInfo { kValueName = 1, kType = 2, kTensorType = 1, kElementType = 1, kShape = 2, kDim = 1, kDimValue = 1 };
}  // namespace field

enum AttributeType { kIsFloat = 1, kIsInteger = 2, kAreIntegers = 7 };

constexpr std::string_view kOwnPrefix = "ms:";
constexpr const char* kOwnDomain = "com.microsoft";

void write_attribute(Message& node, const Attribute& attribute) {
  Message message(node, field::kAttribute);
  message.add_string(field::kAttributeName, attribute.name);
  const Overloaded write = {
      [&](std::int64_t value) {
        message.add_int64(field::kInteger, value);
        return kIsInteger;
      },
      [&](float value) {
        message.add_float(field::kFloat, value);
        return kIsFloat;
      },
      [&](const Dims& values) {
        for (const std::int64_t value : values) message.add_int64(field::kIntegers, value);
        return kAreIntegers;
      },
  };
  const AttributeType type = std::visit(write, attribute.value);
  message.add_enum(field::kAttributeType, type);
}

}  // namespace

ModelWriter::ModelWriter() {
  model_.add_int64(field::kIrVersion, 8);
  for (const auto& [domain, version] : {std::pair{"", 17}, {kOwnDomain, 1}}) {
    Message opset(model_, field::kOpset);
    opset.add_string(field::kOpsetDomain, domain);
    opset.add_int64(field::kOpsetVersion, version);
  }
  graph_ = Message(model_, field::kGraph);
  graph_.add_string(field::kGraphName, "fluister");
}

void ModelWriter::describe(int field, const std::string& name, Element element, const Dims& dims) {
  Message value(graph_, field);
  value.add_string(field::kValueName, name);
  Message type(value, field::kType);
  Message tensor(type, field::kTensorType);
  tensor.add_int32(field::kElementType, static_cast<int>(element));
  Message shape(tensor, field::kShape);
  for (const std::int64_t size : dims) Message(shape, field::kDim).add_int64(field::kDimValue, size);
}

void ModelWriter::input(const std::string& name, Element element, const Dims& dims) {
  describe(field::kInput, name, element, dims);
}

void ModelWriter::output(const std::string& name, Element element, const Dims& dims) {
  describe(field::kOutput, name, element, dims);
}

void ModelWriter::constant(const std::string& name, Element element, const Dims& dims,
                           std::span<const std::byte> bytes) {
  Message tensor(graph_, field::kInitializer);
  for (const std::int64_t size : dims) tensor.add_int64(field::kDims, size);
  tensor.add_int32(field::kDataType, static_cast<int>(element));
  tensor.add_string(field::kTensorName, name);
  tensor.add_bytes(field::kRawData, reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void ModelWriter::node(std::string_view type, const std::vector<std::string>& inputs, const std::string& output,
                       const Attributes& attributes) {
  Message message(graph_, field::kNode);
  for (const std::string& name : inputs) message.add_string(field::kNodeInput, name);
  message.add_string(field::kNodeOutput, output);
  message.add_string(field::kNodeName, "make_" + output);
  if (type.starts_with(kOwnPrefix)) {
    type.remove_prefix(kOwnPrefix.size());
    message.add_string(field::kNodeDomain, kOwnDomain);
  }
  message.add_string(field::kNodeType, type.data(), type.size());
  for (const Attribute& attribute : attributes) write_attribute(message, attribute);
}

std::string ModelWriter::finish() {
  graph_.commit();
  return std::move(bytes_);
}

}  // namespace fluister::onnx
