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
  quantized,  // Weights of 8 bits and values of 16, as pairs of QuantizeLinear and DequantizeLinear.
  measuring,  // Floats, and an output with the least and the most of each value.
};

// Of inputs, outputs and caches.
constexpr Element element_of(Format format) { return format == Format::float16 ? Element::float16 : Element::float32; }

// It always holds zero.
struct Range {
  float least = 0;
  float most = 0;
};

using Ranges = std::map<std::string, Range>;

// A tensor of the model that is being written.
struct Term {
  std::string name;
  Range range;  // Only if it is quantized.
};

// Writes arithmetic in one format, so that its caller need not know which.
class Emitter {
 public:
  // `ranges` are what a measuring emitter found for the same calls.
  Emitter(Format format, const Ranges& ranges) : format_(format), ranges_(ranges) {}

  Format format() const { return format_; }

  // Names start anew from `prefix`, so that they do not depend on where a graph is cut.
  void begin(std::string prefix);

  Term input(const std::string& name, const Dims& dims);
  Term raw_input(const std::string& name, Element element, const Dims& dims);
  void output(const Term& term, const Dims& dims);

  Term constant(std::span<const float> values, const Dims& dims);
  Term scalar(float value) { return constant({&value, 1}, {1}); }
  Term integers(const Dims& values);
  // The first of `dims` is its rows, each of which gets a scale of its own.
  Term weights(const Tensor& tensor, const Dims& dims);

  // A node whose results are new values. With `known`, their range is that and is not measured.
  Term compute(std::string_view type, const std::vector<Term>& inputs, const Attributes& attributes = {},
               std::optional<Range> known = std::nullopt);
  Term reshape(const Term& term, const Dims& dims);
  Term transpose(const Term& term, const Dims& order);

  // The names of measured values, and of the outputs that hold their least and most.
  const std::vector<std::string>& measured() const { return measured_; }
  static std::string extremes_of(const std::string& name) { return name + "_extremes"; }

  std::string finish() { return writer_.finish(); }

 private:
  std::string next_name() { return prefix_ + std::to_string(count_++); }
  template <typename Number>
  void write_constant(const std::string& name, Element element, const Dims& dims, const std::vector<Number>& values);
  // The names of the scale and the zero point.
  std::vector<std::string> write_steps(const std::string& name, Range range);
  Term settle(const std::string& name, std::optional<Range> known);

  Format format_;
  const Ranges& ranges_;
  ModelWriter writer_;
  std::string prefix_;
  int count_ = 0;
  std::vector<std::string> measured_;
};

// Those beyond the largest half become that.
void to_float16(std::span<const float> values, std::span<std::byte> halves);

}  // namespace fluister::onnx
