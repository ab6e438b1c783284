#include "backends/onnx/plan.h"

#include <algorithm>
#include <set>

#include "base/overloaded.h"

namespace fluister::onnx {
namespace {

template <typename... Ops>
bool is_one_of(const Op& op) {
  return (std::holds_alternative<Ops>(op) || ...);
}

bool uses_a_cache(const Op& op) {
  const auto* attention = std::get_if<Attention>(&op);
  return attention ? std::holds_alternative<CacheLayer>(attention->source) : is_one_of<Store, AttentionScores>(op);
}

bool needs_all_rows(const Op& op) {
  if (const auto* store = std::get_if<Store>(&op)) return store->target.role == CacheRole::cross;
  return is_one_of<Conv1d>(op) || (is_one_of<Attention>(op) && !uses_a_cache(op));
}

void add_once(std::vector<Value>& values, Value value) {
  if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
}

void connect(const Graph& graph, std::vector<Part>& parts) {
  const auto producer_of_value = [&](Value value) -> Part& {
    return *std::find_if(parts.begin(), parts.end(),
                         [&](const Part& part) { return static_cast<int>(value) < part.end; });
  };
  for (Part& part : parts) {
    for (int node = part.first; node < part.end; ++node) {
      for (const Value value : inputs_of(graph.nodes[node].op)) {
        if (static_cast<int>(value) >= part.first) continue;
        add_once(part.inputs, value);
        add_once(producer_of_value(value).outputs, value);
      }
    }
  }
  std::set<Value> read_later;
  for (std::size_t index = parts.size(); index-- > 0;) {
    for (const Value value : parts[index].inputs) {
      if (read_later.insert(value).second) parts[index].last_uses.push_back(value);
    }
  }
  if (graph.nodes.back().shape.width > 0) parts.back().outputs.push_back(static_cast<Value>(graph.nodes.size() - 1));
}

}  // namespace

std::vector<TensorPointer> tensors_of(const Op& op) {
  using Tensors = std::vector<TensorPointer>;
  Tensors tensors = std::visit(
      Overloaded{
          [](const Conv1d& conv) {
            return Tensors{conv.weight, conv.bias, conv.positions};
          },
          [](const LayerNorm& norm) {
            return Tensors{norm.gain, norm.bias};
          },
          [](const Linear& linear) {
            return Tensors{linear.weight, linear.bias};
          },
          [](const Embed&) { return Tensors{}; },  // The host reads its tables.
          [](const ConformerOrHostOp auto& lacking) -> Tensors { refuse(lacking); },
          [](const OneOf<Input, Attention, Store, TakeRows, AttentionScores, MergeRows> auto&) { return Tensors{}; },
      },
      op);
  std::erase(tensors, nullptr);
  return tensors;
}

Plan make_plan(const Graph& graph, std::size_t most_weights) {
  Plan plan;
  bool is_whole = false;
  std::size_t weights = 0;
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    const Op& op = graph.nodes[node].op;
    const bool is_on_host = is_one_of<Input, Embed, TakeRows>(op);
    const bool may_cut = node > 0 && (is_one_of<LayerNorm>(op) || is_one_of<Store>(graph.nodes[node - 1].op));
    if (is_on_host || plan.parts.back().is_on_host || (may_cut && weights >= most_weights)) {
      plan.parts.push_back({.first = node, .is_on_host = is_on_host});
      weights = 0;
    }
    plan.parts.back().end = node + 1;
    for (const TensorPointer& tensor : tensors_of(op)) weights += std::size_t{1} * tensor->rows() * tensor->columns();
    if (uses_a_cache(op)) plan.uses_caches = plan.parts.back().uses_caches = true;
    is_whole = is_whole || needs_all_rows(op);
  }
  plan.runs_in_passes = plan.uses_caches && !is_whole;
  connect(graph, plan.parts);
  return plan;
}

}  // namespace fluister::onnx
