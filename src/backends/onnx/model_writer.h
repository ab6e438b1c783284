#pragma once

#include <cstddef>
#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace fluister::onnx {

// The numbers are those of onnx.proto.
enum class Element { float32 = 1, int8 = 3, uint16 = 4, int64 = 7, boolean = 9, float16 = 10 };

using Dims = std::vector<std::int64_t>;

struct Attribute {
  const char* name;
  std::variant<std::int64_t, float, Dims> value;
};

using Attributes = std::vector<Attribute>;

// Writes a ModelProto with opset 17. A node type with the prefix "ms:" is one of ONNX Runtime's contrib ops.
class ModelWriter {
 public:
  ModelWriter();
  ModelWriter(const ModelWriter&) = delete;
  ModelWriter& operator=(const ModelWriter&) = delete;

  void input(const std::string& name, Element element, const Dims& dims);
  void output(const std::string& name, Element element, const Dims& dims);
  void constant(const std::string& name, Element element, const Dims& dims, std::span<const std::byte> bytes);
  void node(std::string_view type, const std::vector<std::string>& inputs, const std::string& output,
            const Attributes& attributes);

  std::string finish();

 private:
  void describe(int field, const std::string& name, Element element, const Dims& dims);

  std::string bytes_;
  protozero::pbf_writer model_{bytes_};
  protozero::pbf_writer graph_;
};

}  // namespace fluister::onnx
