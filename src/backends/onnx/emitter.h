#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/onnx/model_writer.h"
#include "graph/tensor.h"

namespace fluister::onnx {

enum class Format {
  float32,
  float16,
  quantized,  // int8 weights and 16-bit activations, as pairs of QuantizeLinear and DequantizeLinear.
  measuring,  // float32, with an extra output for the minimum and maximum of each value.
};

// The element type of inputs, outputs and caches.
constexpr Element element_of(Format format) { return format == Format::float16 ? Element::float16 : Element::float32; }

// The range of a value, which always includes zero.
struct Range {
  float least = 0;
  float most = 0;
};

using Ranges = std::map<std::string, Range>;

// A tensor of the model that is being written.
struct Term {
  std::string name;
  Range range;  // Set only if the tensor is quantized.
};

// Writes ONNX nodes in a given number format, so that the caller does not depend on the format.
class Emitter {
 public:
  // `ranges` must come from an emitter with Format::measuring that was given the same calls.
  Emitter(Format format, const Ranges& ranges) : format_(format), ranges_(ranges) {}

  Format format() const { return format_; }

  // Restarts the numbering of names under `prefix`, so that names do not depend on where a graph is cut into parts.
  void begin(std::string prefix);

  Term input(const std::string& name, const Dims& dims);
  Term raw_input(const std::string& name, Element element, const Dims& dims);
  void output(const Term& term, const Dims& dims);

  Term constant(std::span<const float> values, const Dims& dims);
  Term scalar(float value) { return constant({&value, 1}, {1}); }
  Term integers(const Dims& values);
  // The first of `dims` is the number of rows. When quantized, each row gets its own scale.
  Term weights(const Tensor& tensor, const Dims& dims);

  // Writes a node. If `known` is given, it is the range of the result, which is then not measured.
  Term compute(std::string_view type, const std::vector<Term>& inputs, const Attributes& attributes = {},
               std::optional<Range> known = std::nullopt);
  Term reshape(const Term& term, const Dims& dims);
  Term transpose(const Term& term, const Dims& order);

  // The names of the measured values. extremes_of() names the output with a value's minimum and maximum.
  const std::vector<std::string>& measured() const { return measured_; }
  static std::string extremes_of(const std::string& name) { return name + "_extremes"; }

  std::string finish() { return writer_.finish(); }

 private:
  std::string next_name() { return prefix_ + std::to_string(count_++); }
  template <typename Number>
  void write_constant(const std::string& name, Element element, const Dims& dims, const std::vector<Number>& values);
  // Writes the scale and the zero point for `range`, and returns their names.
  std::vector<std::string> write_steps(const std::string& name, Range range);
  Term settle(const std::string& name, std::optional<Range> known);

  Format format_;
  const Ranges& ranges_;
  ModelWriter writer_;
  std::string prefix_;
  int count_ = 0;
  std::vector<std::string> measured_;
};

// Values beyond the range of float16 saturate.
void to_float16(std::span<const float> values, std::span<std::byte> halves);

}  // namespace fluister::onnx
