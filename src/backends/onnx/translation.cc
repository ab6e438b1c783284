#include "backends/onnx/translation.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "base/half.h"
#include "base/memory.h"

namespace fluister::onnx {
namespace {

using Kind = Port::Kind;

// The score of a masked slot. It is far below any real score, and fits in float16.
constexpr float kHiddenScore = -30000;
// Rows are scaled down to this magnitude before a norm. The squares of 1280 such values fit in float16, and the norm's
// epsilon is still negligible.
constexpr float kLargestBeforeNorm = 8;

struct Matrix {
  Term term;
  int rows;
};

// A visitor that writes the ONNX nodes for each op.
class Translator {
 public:
  Translator(const Graph& graph, const Layout& layout, Format format, const Ranges& ranges)
      : graph_(graph), layout_(layout), emit_(format, ranges) {}

  Translation run(const Part& part) {
    for (const Value value : part.inputs) {
      const int index = static_cast<int>(value);
      const Dims dims = {layout_.rows, graph_[value].shape.width};
      const std::string name = fmt::format("value_{}", index);
      values_[value] = {emit_.input(name, dims), layout_.rows};
      result_.inputs.push_back({Kind::value, index, name, element(), dims});
    }
    for (int node = part.first; node < part.end; ++node) {
      emit_.begin(fmt::format("node_{}_", node));
      width_ = graph_.nodes[node].shape.width;
      values_[static_cast<Value>(node)] = std::visit(*this, graph_.nodes[node].op);
    }
    for (const Value value : part.outputs) {
      add_output(Kind::value, static_cast<int>(value), term(value), {rows(value), graph_[value].shape.width});
    }
    for (const std::string& name : emit_.measured()) {
      result_.outputs.push_back({Kind::extremes, 0, Emitter::extremes_of(name), Element::float32, {2}, name});
    }
    result_.model = emit_.finish();
    return std::move(result_);
  }

  // The host computes these.
  Matrix operator()(const Input&) { return {}; }
  Matrix operator()(const Embed&) { return {}; }
  Matrix operator()(const TakeRows&) { return {}; }

  Matrix operator()(const MergeRows& op) { refuse(op); }
  Matrix operator()(const ConformerOrHostOp auto& op) { refuse(op); }

  // This is a 2D convolution with a height of one, because some providers have no 1D convolution.
  Matrix operator()(const Conv1d& op) {
    const int depth = graph_[op.input].shape.width;
    const int count = divide_up(rows(op.input), op.stride);
    const Term image = emit_.reshape(emit_.transpose(term(op.input), {1, 0}), {1, depth, 1, rows(op.input)});
    const Term sums = emit_.compute(
        "Conv", operands(image, *op.weight, {width_, depth, 1, kConvolutionTaps}, op.bias),
        {{"kernel_shape", Dims{1, kConvolutionTaps}}, {"pads", Dims{0, 1, 0, 1}}, {"strides", Dims{1, op.stride}}});
    Term result = emit_.transpose(emit_.reshape(sums, {width_, count}), {1, 0});
    result = emit_.compute("ms:Gelu", {with_bias(result, op.bias)});
    if (!op.positions) return {result, count};
    std::vector<float> positions = op.positions->read_all_checked();
    positions.resize(static_cast<std::size_t>(count) * width_);
    return {emit_.compute("Add", {result, emit_.constant(positions, {count, width_})}), count};
  }

  Matrix operator()(const LayerNorm& op) {
    Term input = term(op.input);
    if (emit_.format() == Format::float16) input = shrunk(input);
    // ONNX Runtime 1.24 computes the variance from the mean of squares, which loses precision if the mean is large. So
    // the mean is subtracted first.
    if (emit_.format() == Format::float32) {
      input = emit_.compute("Sub", {input, emit_.compute("ReduceMean", {input}, {{"axes", Dims{-1}}})});
    }
    return {emit_.compute("LayerNormalization", {input, row_of(*op.gain), row_of(*op.bias)},
                          {{"axis", -1}, {"epsilon", kLayerNormEpsilon}}),
            rows(op.input)};
  }

  Matrix operator()(const Linear& op) {
    const std::vector<Term> factors = operands(term(op.input), *op.weight, {width_, op.weight->columns()}, op.bias);
    Term result = with_bias(emit_.compute("Gemm", factors, {{"transB", 1}}), op.bias);
    if (op.activation == Activation::gelu) result = emit_.compute("ms:Gelu", {result});
    if (op.residual) result = finite(emit_.compute("Add", {result, term(*op.residual)}));
    return {result, rows(op.input)};
  }

  Matrix operator()(const Attention& op) {
    const int count = rows(op.queries);
    const int heads = width_ / kHeadSize;
    const bool is_padded = op.padding_layer && layout_.padding_slots > 0;
    const int padding_slots = is_padded ? layout_.padding_slots : 0;
    Pair source;
    std::optional<Term> mask;
    if (const auto* own = std::get_if<KeysAndValues>(&op.source)) {
      source = {by_head(own->keys), by_head(own->values)};
      if (is_padded) mask = side_input(Kind::rows_mask, 0, Element::boolean, {1, count + padding_slots});
    } else if (const auto [role, layer] = std::get<CacheLayer>(op.source); role == CacheRole::self) {
      source = layer_of(Kind::self, layer, heads);
      mask = side_input(Kind::self_mask, 0, Element::boolean, {count, layout_.self_slots});
    } else {
      source = layer_of(Kind::cross, layer, heads);
      mask = side_input(Kind::cross_mask, 0, Element::boolean, {1, layout_.cross_slots + padding_slots});
    }
    if (is_padded) {
      const Pair padding = layer_of(Kind::padding, *op.padding_layer, heads);
      source = {join_slots(source[0], padding[0]), join_slots(source[1], padding[1])};
    }
    Term scores = scores_of(op.queries, source[0]);
    // The mask selects instead of adding, because a masked slot may hold NaN.
    if (mask) scores = emit_.compute("Where", {*mask, scores, emit_.scalar(kHiddenScore)});
    const Term shares = emit_.compute("Softmax", {scores}, {{"axis", -1}}, Range{0, 65535.0f / 65536});
    const Term mixed = emit_.compute("MatMul", {shares, source[1]});
    return {emit_.reshape(emit_.transpose(mixed, {1, 0, 2}), {count, width_}), count};
  }

  Matrix operator()(const Store& op) {
    const int heads = graph_[op.source.keys].shape.width / kHeadSize;
    const Kind kind = op.target.role == CacheRole::self ? Kind::self : Kind::cross;
    int index = 2 * op.target.layer;
    for (const Value value : {op.source.keys, op.source.values}) {
      Term stored = by_head(value);
      if (kind == Kind::self) {
        // The scatter is written as a MatMul and a Where. Few providers have Scatter, and Qualcomm's Gather picks the
        // wrong rows here.
        const Term sources = side_input(Kind::slot_sources, 0, element(), {layout_.self_slots, rows(value)});
        const Term is_stored = side_input(Kind::stored_mask, 0, Element::boolean, {layout_.self_slots, 1});
        const Term spread = emit_.compute("MatMul", {sources, stored});
        stored = emit_.compute("Where", {is_stored, spread, cached(kind, index, heads)});
      } else if (const int unused = layout_.cross_slots - rows(value); unused > 0) {
        const std::vector<float> zeros(static_cast<std::size_t>(heads) * unused * kHeadSize);
        stored = join_slots(stored, emit_.constant(zeros, {heads, unused, kHeadSize}));
      }
      side_inputs_[{kind, index}] = stored;
      add_output(kind, index++, stored, {heads, slots_of(kind), kHeadSize});
    }
    return {};
  }

  Matrix operator()(const AttentionScores& op) {
    const int count = rows(op.heads.front().queries);
    const int heads = graph_[op.heads.front().queries].shape.width / kHeadSize;
    std::map<std::pair<Value, int>, Term> of_layer;
    std::vector<Term> chosen;
    for (const auto& [queries, layer, index] : op.heads) {
      const auto [found, is_new] = of_layer.try_emplace({queries, layer});
      if (is_new) found->second = scores_of(queries, cached(Kind::cross, 2 * layer, heads));
      const Term head = emit_.compute("Gather", {found->second, emit_.integers({index})}, {{"axis", 0}});
      chosen.push_back(emit_.reshape(head, {count, op.slots}));
    }
    return {chosen.size() == 1 ? chosen.front() : emit_.compute("Concat", chosen, {{"axis", 1}}), count};
  }

 private:
  using Pair = std::array<Term, 2>;  // Keys and values.

  Element element() const { return element_of(emit_.format()); }
  const Term& term(Value value) const { return values_.at(value).term; }
  int rows(Value value) const { return values_.at(value).rows; }

  int slots_of(Kind kind) const {
    return kind == Kind::self ? layout_.self_slots : kind == Kind::cross ? layout_.cross_slots : layout_.padding_slots;
  }

  void add_output(Kind kind, int index, const Term& term, const Dims& dims) {
    emit_.output(term, dims);
    result_.outputs.push_back({kind, index, term.name, element(), dims});
  }

  Term side_input(Kind kind, int index, Element element, const Dims& dims) {
    const auto [found, is_new] = side_inputs_.try_emplace({kind, index});
    if (!is_new) return found->second;
    found->second = emit_.raw_input(fmt::format("input_{}_{}", static_cast<int>(kind), index), element, dims);
    result_.inputs.push_back({kind, index, found->second.name, element, dims});
    return found->second;
  }

  Term cached(Kind kind, int index, int heads) {
    return side_input(kind, index, element(), {heads, slots_of(kind), kHeadSize});
  }

  Pair layer_of(Kind kind, int layer, int heads) {
    return {cached(kind, 2 * layer, heads), cached(kind, 2 * layer + 1, heads)};
  }

  Term join_slots(const Term& first, const Term& second) {
    return emit_.compute("Concat", {first, second}, {{"axis", 1}});
  }

  Term split_heads(const Term& rows_of_value, Value value) {
    const Dims dims = {rows(value), graph_[value].shape.width / kHeadSize, kHeadSize};
    return emit_.transpose(emit_.reshape(rows_of_value, dims), {1, 0, 2});
  }

  Term by_head(Value value) { return split_heads(term(value), value); }

  // The queries are scaled first, so that no dot product overflows float16.
  Term scores_of(Value queries, const Term& keys) {
    const Term scaled = emit_.compute("Mul", {term(queries), emit_.scalar(1 / std::sqrt(float{kHeadSize}))});
    return emit_.compute("MatMul", {split_heads(scaled, queries), emit_.transpose(keys, {0, 2, 1})});
  }

  Term row_of(const Tensor& tensor) { return emit_.constant(tensor.read_all_checked(), {tensor.columns()}); }

  // A quantized matmul needs its bias in the scale of its int32 sums. With a small input that scale is so fine that the
  // bias would overflow, so the bias is added separately.
  bool adds_bias_later() const { return emit_.format() == Format::quantized || emit_.format() == Format::measuring; }

  std::vector<Term> operands(const Term& input, const Tensor& weights, const Dims& dims, const TensorPointer& bias) {
    std::vector<Term> terms = {input, emit_.weights(weights, dims)};
    if (bias && !adds_bias_later()) terms.push_back(row_of(*bias));
    return terms;
  }

  Term with_bias(const Term& sums, const TensorPointer& bias) {
    return bias && adds_bias_later() ? emit_.compute("Add", {sums, row_of(*bias)}) : sums;
  }

  // Scales large rows down. Whisper's residuals reach thousands, whose squares overflow float16, and a norm's result
  // hardly depends on the row's scale.
  Term shrunk(const Term& input) {
    const Term largest = emit_.compute("ReduceMax", {emit_.compute("Abs", {input})}, {{"axes", Dims{-1}}});
    const Term excess = emit_.compute("Mul", {largest, emit_.scalar(1 / kLargestBeforeNorm)});
    return emit_.compute("Div", {input, emit_.compute("Max", {excess, emit_.scalar(1)})});
  }

  Term finite(const Term& sums) {
    if (emit_.format() != Format::float16) return sums;
    const auto bound = [&](float value) { return emit_.constant({&value, 1}, {}); };
    return emit_.compute("Clip", {sums, bound(-kLargestHalf), bound(kLargestHalf)});
  }

  const Graph& graph_;
  Layout layout_;
  Emitter emit_;
  int width_ = 0;  // The width of the node that is being written.
  std::map<Value, Matrix> values_;
  std::map<std::pair<Kind, int>, Term> side_inputs_;  // For a cache tensor, this is its value after the latest store.
  Translation result_;
};

}  // namespace

Translation translate(const Graph& graph, const Part& part, const Layout& layout, Format format, const Ranges& ranges) {
  return Translator(graph, layout, format, ranges).run(part);
}

}  // namespace fluister::onnx
