#include "backends/onnx/emitter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/half.h"

namespace fluister::onnx {
namespace {

// Calibrated ranges are widened by this factor, because other speech exceeds the range of the built-in clips. It costs
// one of the 16 bits.
constexpr float kHeadroom = 2;
constexpr float kValueSteps = 65535;
constexpr float kWeightSteps = 127;
// No scale may be zero.
constexpr float kMinSpan = 1e-6f;

// The widening stops at the limit of float16, because Qualcomm's GELU is wrong for a larger range.
Range with_headroom(Range range) {
  const auto widen = [](float end) { return std::max(end, std::min(kHeadroom * end, kLargestHalf)); };
  return {-widen(-range.least), widen(range.most)};
}

float step_of(Range range) { return std::max(range.most - range.least, kMinSpan) / kValueSteps; }
float zero_of(Range range) { return std::round(-range.least / step_of(range)); }

}  // namespace

void to_float16(std::span<const float> values, std::span<std::byte> halves) {
  auto* to = reinterpret_cast<Half*>(halves.data());
  for (const float value : values) *to++ = to_half(std::clamp(value, -kLargestHalf, kLargestHalf));
}

void Emitter::begin(std::string prefix) {
  prefix_ = std::move(prefix);
  count_ = 0;
}

template <typename Number>
void Emitter::write_constant(const std::string& name, Element element, const Dims& dims,
                             const std::vector<Number>& values) {
  writer_.constant(name, element, dims, std::as_bytes(std::span(values)));
}

std::vector<std::string> Emitter::write_steps(const std::string& name, Range range) {
  write_constant(name + "_scale", Element::float32, {}, std::vector{step_of(range)});
  write_constant(name + "_zero", Element::uint16, {}, std::vector{static_cast<std::uint16_t>(zero_of(range))});
  return {name + "_scale", name + "_zero"};
}

Term Emitter::settle(const std::string& name, std::optional<Range> known) {
  if (format_ == Format::measuring && !known) {
    writer_.node("ReduceMin", {name}, name + "_least", {{"keepdims", 0}});
    writer_.node("ReduceMax", {name}, name + "_most", {{"keepdims", 0}});
    write_constant(name + "_one", Element::int64, {1}, Dims{1});
    for (const char* end : {"_least", "_most"})
      writer_.node("Reshape", {name + end, name + "_one"}, name + end + "_1", {});
    writer_.node("Concat", {name + "_least_1", name + "_most_1"}, extremes_of(name), {{"axis", 0}});
    writer_.output(extremes_of(name), Element::float32, {2});
    measured_.push_back(name);
  }
  if (format_ != Format::quantized) return {name};

  const Range range = known ? *known : with_headroom(ranges_.at(name));
  const std::vector<std::string> steps = write_steps(name, range);
  writer_.node("ms:QuantizeLinear", {name, steps[0], steps[1]}, name + "_steps", {});
  writer_.node("ms:DequantizeLinear", {name + "_steps", steps[0], steps[1]}, name + "_rounded", {});
  return {name + "_rounded", range};
}

Term Emitter::raw_input(const std::string& name, Element element, const Dims& dims) {
  writer_.input(name, element, dims);
  return {name};
}

Term Emitter::input(const std::string& name, const Dims& dims) {
  return settle(raw_input(name, element_of(format_), dims).name, std::nullopt);
}

void Emitter::output(const Term& term, const Dims& dims) { writer_.output(term.name, element_of(format_), dims); }

Term Emitter::constant(std::span<const float> values, const Dims& dims) {
  const std::string name = next_name();
  if (format_ == Format::float16) {
    std::vector<std::byte> halves(values.size() * sizeof(Half));
    to_float16(values, halves);
    writer_.constant(name, Element::float16, dims, halves);
  } else if (format_ == Format::quantized) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    const Range range = {std::min(*least, 0.0f), std::max(*most, 0.0f)};
    std::vector<std::uint16_t> rounded(values.size());
    std::transform(values.begin(), values.end(), rounded.begin(),
                   [step = step_of(range), zero = zero_of(range)](float value) {
                     return static_cast<std::uint16_t>(std::clamp(std::round(value / step) + zero, 0.0f, kValueSteps));
                   });
    write_constant(name + "_steps", Element::uint16, dims, rounded);
    const std::vector<std::string> steps = write_steps(name, range);
    writer_.node("ms:DequantizeLinear", {name + "_steps", steps[0], steps[1]}, name, {});
  } else {
    writer_.constant(name, Element::float32, dims, std::as_bytes(values));
  }
  return {name};
}

Term Emitter::weights(const Tensor& tensor, const Dims& dims) {
  const std::vector<float> values = tensor.read_all_checked();
  if (format_ != Format::quantized) return constant(values, dims);

  const std::size_t width = tensor.columns();
  std::vector<float> scales(tensor.rows());
  std::vector<std::int8_t> rounded(values.size());
  for (std::size_t row = 0; row < scales.size(); ++row) {
    float largest = kMinSpan;
    for (std::size_t i = row * width; i < (row + 1) * width; ++i) largest = std::max(largest, std::abs(values[i]));
    scales[row] = largest / kWeightSteps;
    for (std::size_t i = row * width; i < (row + 1) * width; ++i) {
      rounded[i] = static_cast<std::int8_t>(std::lrint(values[i] / scales[row]));
    }
  }
  const std::string name = next_name();
  write_constant(name + "_steps", Element::int8, dims, rounded);
  write_constant(name + "_scale", Element::float32, {dims.front()}, scales);
  write_constant(name + "_zero", Element::int8, {dims.front()}, std::vector<std::int8_t>(scales.size()));
  writer_.node("ms:DequantizeLinear", {name + "_steps", name + "_scale", name + "_zero"}, name, {{"axis", 0}});
  return {name};
}

Term Emitter::compute(std::string_view type, const std::vector<Term>& inputs, const Attributes& attributes,
                      std::optional<Range> known) {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const Term& term : inputs) names.push_back(term.name);
  const std::string name = next_name();
  writer_.node(type, names, name, attributes);
  return settle(name, known);
}

Term Emitter::integers(const Dims& values) {
  const std::string name = next_name();
  write_constant(name, Element::int64, {std::ssize(values)}, values);
  return {name};
}

Term Emitter::reshape(const Term& term, const Dims& dims) {
  return compute("Reshape", {term, integers(dims)}, {}, term.range);
}

Term Emitter::transpose(const Term& term, const Dims& order) {
  return compute("Transpose", {term}, {{"perm", order}}, term.range);
}

}  // namespace fluister::onnx
