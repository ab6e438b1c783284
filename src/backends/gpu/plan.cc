#include "backends/gpu/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>

#include "base/overloaded.h"
#include "base/sorting.h"

namespace fluister::gpu {
namespace {

constexpr int kMaxRowsOfStep = 16;
// With fewer rows, unpacking the weights for the library would take longer than the matmul.
constexpr int kMinRowsForLibrary = 128;

std::size_t index_of(Value value) { return static_cast<std::size_t>(value); }

std::vector<std::size_t> largest_first(const Graph& graph, const std::vector<Slot>& slots) {
  std::vector<std::size_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  sort_stably(order, [&](std::size_t index) {
    return -static_cast<std::int64_t>(graph[slots[index].rows_like].shape.rows * slots[index].row_bytes());
  });
  return order;
}

Variant products_for(const Graph& graph, const Context& context) {
  const Node& first = graph.nodes.front();
  if (std::holds_alternative<Embed>(first.op) || first.shape.rows <= kMaxRowsOfStep) return context.tuning.steps;
  if (context.tuning.products.kernel.code == Code::library_product && first.shape.rows < kMinRowsForLibrary) {
    return product_variants(context.driver->abilities()).front();
  }
  return context.tuning.products;
}

int activation_of(const Linear& op) {
  if (op.activation == Activation::gelu) return ACTIVATION_GELU;
  return op.activation == Activation::silu ? ACTIVATION_SILU : ACTIVATION_NONE;
}

// Makes a plan. A kernel writes packed int8 results if every reader wants that form. Otherwise it writes float32, and a
// separate step packs the results for the readers that need it.
class Planner {
 public:
  Planner(const Graph& graph, const Weights& weights, const Context& context)
      : graph_(graph), weights_(weights), values_(graph.nodes.size()) {
    plan_.tuning = context.tuning;
    plan_.products = products_for(graph, context);
    for (const Node& node : graph.nodes) note_readers(node.op);
    values_.back().is_read_by_host = true;
  }

  Plan make() {
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) {
      node_ = static_cast<Value>(index);
      plan_.kernels.push_back(std::visit([&](const auto& op) { return add(op); }, graph_[node_].op));
    }
    plan_.output = values_.back().floats;
    share_buffers();
    return std::move(plan_);
  }

 private:
  struct ValueState {
    bool is_read_as_floats = false;
    bool is_read_by_host = false;
    bool is_read_whole = false;  // Whether a reader needs the value in its own slot, not side by side with others.
    std::optional<Place> floats;
    std::optional<Place> packed;
  };
  struct Life {
    std::size_t first_step;
    std::size_t last_step;
  };

  ValueState& state(Value value) { return values_[index_of(value)]; }
  int blocks_of(Value value) const { return blocks_in(graph_[value].shape.width); }
  Form form_for_products() const { return plan_.products.takes_packed_rows() ? Form::packed : Form::floats; }

  void note_readers(const Op& op) {
    const auto* attention = std::get_if<Attention>(&op);
    const auto* linear = std::get_if<Linear>(&op);
    if (attention != nullptr && std::holds_alternative<KeysAndValues>(attention->source)) return;
    for (const Value input : inputs_of(op)) {
      const bool is_factor = linear != nullptr && linear->residual != input && !linear->needs_floats;
      if (!is_factor || form_for_products() == Form::floats) state(input).is_read_as_floats = true;
      if (attention == nullptr && !std::holds_alternative<Store>(op)) state(input).is_read_whole = true;
    }
    if (linear != nullptr && linear->activation == Activation::logits) state(linear->input).is_read_as_floats = true;
  }

  Place add_slot(Form form, int blocks, Value rows_like, Access access = Access::none) {
    plan_.slots.push_back({form, blocks, rows_like, access});
    lives_.push_back({plan_.steps.size(), plan_.steps.size()});
    return {static_cast<int>(plan_.slots.size()) - 1};
  }

  // Adds a slot for the results of `count` nodes, side by side. Call it just before adding the step that writes them.
  Place add_result(int count = 1, bool can_pack = true) {
    keep_floats_unless_merged(count);
    const std::span own = std::span(values_).subspan(index_of(node_), count);
    const bool for_host = own.front().is_read_by_host;
    const bool packs =
        can_pack && !for_host && std::none_of(own.begin(), own.end(), std::mem_fn(&ValueState::is_read_as_floats));
    const Place place =
        add_slot(packs ? Form::packed : Form::floats, 0, node_, for_host ? Access::reads : Access::none);
    int& blocks = plan_.slots.back().blocks;
    for (std::size_t i = 0; i < own.size(); ++i) {
      (packs ? own[i].packed : own[i].floats) = Place{place.slot, blocks};
      blocks += blocks_of(static_cast<Value>(index_of(node_) + i));
    }
    return place;
  }

  void add_step(Value node, const decltype(Step::work)& work, std::initializer_list<Place> places) {
    for (const Place place : places) lives_[place.slot].last_step = plan_.steps.size();
    plan_.steps.push_back({node, work});
  }

  void add_rows_step(Value node, const RowsStep& step) { add_step(node, step, {step.source, step.result}); }

  Place floats(Value value) { return *state(value).floats; }

  Place in_form(Form form, Value value) {
    if (form == Form::floats) return floats(value);
    std::optional<Place>& packed = state(value).packed;
    if (packed) return *packed;
    packed = add_slot(Form::packed, blocks_of(value), value);
    add_rows_step(value, {value, floats(value), *packed, blocks_of(value)});
    return *packed;
  }

  // Makes a separate copy for the host. Memory that the host reads may be across the bus, so kernels should not read
  // from it.
  Place copy_for_host(Value value) {
    const Place copy = add_slot(Form::floats, blocks_of(value), value, Access::reads);
    add_rows_step(value, {value, floats(value), copy, blocks_of(value)});
    return copy;
  }

  KeyValuePlaces together(const KeysAndValues& source) {
    const auto [keys, values] = source;
    if (state(keys).packed && state(values).packed && state(keys).packed->slot == state(values).packed->slot) {
      return {*state(keys).packed, *state(values).packed};
    }
    const int heads = blocks_of(keys);
    const Place slot = add_slot(Form::packed, 2 * heads, keys);
    const KeyValuePlaces places = {slot, {slot.slot, heads}};
    add_rows_step(keys, {keys, floats(keys), places.keys, heads});
    add_rows_step(values, {values, floats(values), places.values, heads});
    return places;
  }

  // Attention needs its keys and values packed side by side. If no single matmul makes both, they must be written as
  // float32 and packed later.
  void keep_floats_unless_merged(int count) {
    const std::size_t first = index_of(node_);
    const auto is_own = [&](Value value) { return index_of(value) >= first && index_of(value) < first + count; };
    for (const Node& node : std::span(graph_.nodes).subspan(first)) {
      const auto* attention = std::get_if<Attention>(&node.op);
      const auto* source = attention != nullptr ? std::get_if<KeysAndValues>(&attention->source) : nullptr;
      if (source == nullptr || is_own(source->keys) == is_own(source->values)) continue;
      state(is_own(source->keys) ? source->keys : source->values).is_read_as_floats = true;
    }
  }

  std::string add_from_host() {
    const Access access = state(node_).is_read_by_host ? Access::reads : Access::writes;
    state(node_).floats = add_slot(Form::floats, blocks_of(node_), node_, access);
    return "the host's memory";
  }
  std::string add(const Input&) { return add_from_host(); }
  std::string add(const Embed&) { return "a look-up into " + add_from_host(); }

  std::string add(const LayerNorm& op) {
    const Buffer* norm = &weights_.floats({op.gain, op.bias});
    add_rows_step(node_, {op.input, floats(op.input), add_result(), blocks_of(node_), norm});
    return "a workgroup for each row";
  }

  static std::string add(const MergeRows& op) { refuse(op); }

  // A row of each slot holds all image rows that lead to one row of the result.
  std::string add(const Subsample& op) {
    const int channels = op.channels();
    ImageStep step = {.input = op.input,
                      .source = floats(op.input),
                      .first_weights = &weights_.floats({op.first.weight, op.first.bias})};
    ImageParameters& image = step.parameters;
    image = {.task = IMAGE_FIRST_DEPTHWISE,
             .source_columns = graph_[op.input].shape.width,
             .rows_in_row = 1 << op.others.size(),
             .channels = channels};
    image.columns = divide_up(image.source_columns, 2);
    for (const auto& [depthwise, pointwise] : op.others) {
      image.rows_in_row /= 2;
      image.columns = divide_up(image.columns, 2);
      const int elements = image.rows_in_row * image.columns;
      step.weights = &weights_.floats({depthwise.weight, depthwise.bias});
      step.result = add_slot(Form::floats, elements * blocks_in(channels), node_);
      add_step(node_, step, {step.source, step.result});
      step.source = add_slot(Form::floats, elements * blocks_in(channels), node_);
      add_step(node_,
               MatmulStep{.source = step.result,
                          .result = step.source,
                          .matrix = &weights_.matrix({pointwise.weight}),
                          .kernel = kFloatsKernel,
                          .activation = ACTIVATION_RELU,
                          .rows_in_row = elements},
               {step.result});
      step.halvings += image.task == IMAGE_FIRST_DEPTHWISE ? 2 : 1;
      image.task = IMAGE_DEPTHWISE;
      image.source_columns = image.columns;
    }
    image.task = IMAGE_TRANSPOSE;
    step.result = add_result(1, /*can_pack=*/false);
    add_step(node_, step, {step.source});
    return "a thread for each value, and float32 matmuls";
  }

  static std::string add(const HostOp auto& op) { refuse(op); }

  std::string add(const GatedConvolution& op) {
    constexpr Kernel kKernel = {Code::gated_convolution};
    const WindowStep step = {kKernel,         {floats(op.input), floats(op.gates)},
                             add_result(),    &weights_.floats({op.weights.weight, op.weights.bias}),
                             op.taps(),       divide_up(blocks_of(node_), kKernel.threads / 16),
                             40.0 * op.taps()};
    add_step(node_, step, {step.sources[0], step.sources[1]});
    return "a thread for four channels";
  }

  std::string add(const RelativeAttention& op) {
    WindowStep step = {kRelativeAttentionKernel,
                       {floats(op.queries), floats(op.source.keys), floats(op.source.values)},
                       add_result(),
                       &weights_.floats({op.positions.weight, op.positions.bias}),
                       op.max_rows,
                       graph_[node_].shape.width / op.head_size(),
                       10.0 * op.max_rows};
    step.kernel.columns = op.head_size();
    add_step(node_, step, {step.sources[0], step.sources[1], step.sources[2]});
    return "fused, in float32";
  }

  std::string add(const TakeRows& op) {
    add_rows_step(node_, {op.input, floats(op.input), add_result(), blocks_of(node_), nullptr, 0, true});
    return "a workgroup for each row";
  }

  std::string add(const Conv1d& op) {
    const int depth = blocks_in(op.weight->columns());
    const Place patches = add_slot(form_for_products(), depth, node_);
    add_rows_step(node_, {op.input, floats(op.input), patches, depth, nullptr, op.stride});
    const Buffer* positions = op.positions ? &weights_.floats({op.positions}) : nullptr;
    const Place result = add_result(1, /*can_pack=*/!plan_.products.is_narrow());
    add_step(node_,
             MatmulStep{
                 patches, result, &weights_.matrix({op.weight}), plan_.products.kernel, ACTIVATION_GELU, {}, positions},
             {patches});
    return "im2col and int8 matmul, " + plan_.products.name;
  }

  // Finds the consecutive linear nodes that can be fused into one matmul, such as the query, key and value projections.
  std::vector<TensorPointer> weights_to_merge(const Linear& first) {
    std::vector<TensorPointer> weights;
    for (std::size_t index = index_of(node_); index < graph_.nodes.size(); ++index) {
      const auto* op = std::get_if<Linear>(&graph_.nodes[index].op);
      if (op == nullptr || op->input != first.input || op->activation != Activation::none || op->residual ||
          op->needs_floats || values_[index].is_read_whole || values_[index].is_read_by_host) {
        break;
      }
      weights.push_back(op->weight);
    }
    if (weights.empty()) weights.push_back(first.weight);
    return weights;
  }

  std::string add(const Linear& op) {
    const Variant variant = op.needs_floats ? Variant{"float32 matmul", kFloatsKernel} : plan_.products;
    std::string name = op.needs_floats ? variant.name : "int8 matmul, " + variant.name;
    if (state(node_).floats || state(node_).packed) return name;
    if (op.activation == Activation::logits) plan_.input_of_logits = copy_for_host(op.input);
    const std::vector<TensorPointer> merged = weights_to_merge(op);
    const Place source = in_form(variant.takes_packed_rows() ? Form::packed : Form::floats, op.input);
    MatmulStep step = {source, add_result(static_cast<int>(merged.size()), /*can_pack=*/!variant.is_narrow()),
                       &weights_.matrix(merged), variant.kernel, activation_of(op)};
    if (op.residual) step.residual = floats(*op.residual);
    add_step(node_, step, {source, step.residual.value_or(source)});
    return name;
  }

  std::string add(const Attention& op) {
    const int heads = blocks_of(node_);
    if (const auto* layer = std::get_if<CacheLayer>(&op.source)) {
      const Place queries = floats(op.queries);
      if (layer->role == CacheRole::self) {
        add_step(node_, AttentionStep{queries, add_result(), *layer, op.padding_layer, heads}, {queries});
        return "fused, on float16 keys";
      }
      plan_.reads_cross_caches = true;
      const int parts = cross_attention_parts(plan_.tuning.steps);
      const Place partial = add_slot(Form::floats, parts * heads + blocks_in(parts * heads), node_);
      add_step(node_, AttentionStep{queries, partial, *layer, op.padding_layer, heads, parts}, {queries});
      add_step(node_, JoinStep{partial, add_result(), parts}, {partial});
      return fmt::format("fused, on int8 keys in {} parts", parts);
    }
    const Place queries = in_form(Form::packed, op.queries);
    const KeyValuePlaces source = together(std::get<KeysAndValues>(op.source));
    add_step(node_, AttentionStep{queries, add_result(), source, op.padding_layer, heads}, {queries, source.keys});
    return "fused, on int8 keys, " + plan_.tuning.attention.name;
  }

  std::string add(const Store& op) {
    const StoreStep step = {floats(op.source.keys), floats(op.source.values), blocks_of(op.source.keys), op.target};
    add_step(node_, step, {step.keys, step.values});
    return "a workgroup for each row";
  }

  std::string add(const AttentionScores& op) {
    const Place result = add_result();
    plan_.reads_cross_caches = true;
    int column = 0;
    for (const auto& [queries, layer, head] : op.heads) {
      add_step(node_, ScoresStep{floats(queries), result, layer, head, column, op.slots}, {floats(queries), result});
      column += op.slots;
    }
    return "a thread for each score";
  }

  // Assigns buffers to the largest slots first, so that a small slot never gets a new buffer when it could reuse a
  // larger one.
  void share_buffers() {
    std::vector<std::vector<std::size_t>> slots_of_buffer;  // The slots that share each buffer.
    for (const std::size_t index : largest_first(graph_, plan_.slots)) {
      Slot& slot = plan_.slots[index];
      const auto never_meets = [&](std::size_t other) {
        return slot.access == Access::none && plan_.slots[other].access == Access::none &&
               (lives_[other].last_step < lives_[index].first_step ||
                lives_[index].last_step < lives_[other].first_step);
      };
      const auto has_room = [&](const auto& others) { return std::all_of(others.begin(), others.end(), never_meets); };
      slot.buffer = static_cast<int>(std::find_if(slots_of_buffer.begin(), slots_of_buffer.end(), has_room) -
                                     slots_of_buffer.begin());
      slots_of_buffer.resize(std::max<std::size_t>(slots_of_buffer.size(), slot.buffer + 1));
      slots_of_buffer[slot.buffer].push_back(index);
    }
    plan_.buffers = static_cast<int>(slots_of_buffer.size());
  }

  const Graph& graph_;
  const Weights& weights_;
  std::vector<ValueState> values_;
  std::vector<Life> lives_;  // The lifetime of each slot.
  Value node_{};
  Plan plan_;
};

}  // namespace

Plan make_plan(const Graph& graph, const Weights& weights, const Context& context) {
  return Planner(graph, weights, context).make();
}

}  // namespace fluister::gpu
