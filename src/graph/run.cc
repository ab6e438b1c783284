#include "graph/run.h"

#include <algorithm>
#include <limits>

#include "base/errors.h"
#include "base/memory.h"

namespace fluister {
namespace {

void expect_indices(const char* what, std::span<const std::int32_t> indices, std::size_t count, int limit) {
  if (indices.size() != count) {
    fail(ErrorKind::invalid_argument, "A run of {} rows has {} of '{}'.", count, indices.size(), what);
  }
  for (const std::int32_t index : indices) {
    if (index < 0 || index >= limit) {
      fail(ErrorKind::invalid_argument, "The {} {} is outside the range 0 to {}.", what, index, limit - 1);
    }
  }
}

bool has_layer(const Cache& cache, CacheLayer wanted, int heads, int head_size) {
  const CacheShape& shape = cache.shape();
  return shape.role == wanted.role && shape.layers > wanted.layer && shape.heads == heads &&
         shape.head_size == head_size;
}

// Returns the number of live rows of the node that it visits.
struct RowCounter {
  const Graph& graph;
  const Run& run;
  const std::vector<int>& live_rows;
  Shape shape;

  int rows_of(Value value) const { return live_rows[static_cast<std::size_t>(value)]; }

  void expect_caches(CacheLayer target, Value value, int head_size) const {
    const int heads = graph[value].shape.width / head_size;
    for (const RowGroup& group : run.groups) {
      const Cache* cache = group.cache(target.role);
      if (group.rows < 1 || cache == nullptr || !has_layer(*cache, target, heads, head_size)) {
        fail(ErrorKind::invalid_argument, "A group of {} rows has no cache with {} heads of size {} and a layer {}.",
             group.rows, heads, head_size, target.layer);
      }
    }
    rows_in_groups(value, std::numeric_limits<int>::max());
  }

  int rows_in_groups(Value value, int max_group_rows) const {
    int rows = 0;
    for (const RowGroup& group : run.groups) {
      if (group.rows < 1 || group.rows > max_group_rows)
        fail(ErrorKind::invalid_argument, "A group has {} rows; it must have 1 to {}.", group.rows, max_group_rows);
      rows += group.rows;
    }
    if (rows != rows_of(value))
      fail(ErrorKind::invalid_argument, "The groups of a run have {} rows, but its input has {}.", rows,
           rows_of(value));
    return rows;
  }

  int operator()(const Input&) const {
    if (run.input.size() % shape.width != 0) {
      fail(ErrorKind::invalid_argument, "An input of {} values is not rows of {}.", run.input.size(), shape.width);
    }
    return static_cast<int>(run.input.size() / shape.width);
  }

  int operator()(const Embed& op) const {
    expect_indices("token", run.tokens, run.tokens.size(), op.tokens->rows());
    expect_indices("position", run.positions, run.tokens.size(), op.positions->rows());
    return static_cast<int>(run.tokens.size());
  }

  int operator()(const Conv1d& op) const { return divide_up(rows_of(op.input), op.stride); }
  int operator()(const LayerNorm& op) const { return rows_of(op.input); }
  int operator()(const Linear& op) const { return rows_of(op.input); }

  int operator()(const Subsample& op) const { return op.reduced(rows_of(op.input)); }
  int operator()(const GatedConvolution& op) const { return rows_in_groups(op.input, shape.rows); }
  int operator()(const RelativeAttention& op) const { return rows_in_groups(op.queries, op.max_rows); }

  int operator()(const Conv2d& op) const { return op.rows.outputs(rows_of(op.input)); }
  int operator()(const DenseLayer& op) const { return rows_of(op.inputs.front()); }
  int operator()(const PooledNorm& op) const { return rows_of(op.input) / op.pool; }
  int operator()(const ContextGate& op) const { return rows_of(op.input); }

  int operator()(const Lstm& op) const {
    if (!run.state.empty() && (op.directions.size() != 1 || std::ssize(run.state) != 2 * op.units())) {
      fail(ErrorKind::invalid_argument, "A state of {} values does not fit this LSTM.", run.state.size());
    }
    return rows_of(op.input);
  }

  int operator()(const Attention& op) const {
    if (op.padding_layer && run.padding != nullptr) {
      const int heads = shape.width / op.head_size;
      if (!has_layer(*run.padding, {CacheRole::cross, *op.padding_layer}, heads, op.head_size)) {
        fail(ErrorKind::invalid_argument,
             "The padding is not a cross-attention cache with {} heads of size {} and a layer {}.", heads, op.head_size,
             *op.padding_layer);
      }
    }
    const auto* source = std::get_if<CacheLayer>(&op.source);
    if (source == nullptr) return rows_of(op.queries);
    expect_caches(*source, op.queries, op.head_size);
    for (const RowGroup& group : run.groups) {
      const int slots = group.masked_slots();
      if (source->role == CacheRole::self && (slots < 1 || slots > group.self->shape().slots)) {
        fail(ErrorKind::invalid_argument, "A mask of {} slots does not fit a cache of {}.", slots,
             group.self->shape().slots);
      }
    }
    return rows_of(op.queries);
  }

  int operator()(const Store& op) const {
    expect_caches(op.target, op.source.keys, op.head_size);
    std::span<const std::int32_t> slots = run.slots;
    for (const RowGroup& group : run.groups) {
      const CacheShape& target = group.cache(op.target.role)->shape();
      const int capacity = std::max(target.slots, target.thinned_rows);
      if (op.target.role == CacheRole::self) {
        expect_indices("slot", slots.first(std::min<std::size_t>(group.rows, slots.size())), group.rows, capacity);
        slots = slots.subspan(group.rows);
      } else if (group.rows > capacity) {
        fail(ErrorKind::invalid_argument, "{} rows do not fit a cache of {} slots.", group.rows, capacity);
      }
    }
    return rows_of(op.source.keys);
  }

  int operator()(const TakeRows& op) const {
    expect_indices("taken row", run.taken, run.taken.size(), rows_of(op.input));
    return static_cast<int>(run.taken.size());
  }

  int operator()(const MergeRows& op) const {
    if (run.groups.size() > 1) fail(ErrorKind::invalid_argument, "Rows of several groups cannot be merged.");
    return rows_of(op.input);
  }

  int operator()(const AttentionScores& op) const {
    for (const AttentionScores::Head& head : op.heads)
      expect_caches({CacheRole::cross, head.layer}, head.queries, op.head_size);
    for (const RowGroup& group : run.groups) {
      if (group.cross->shape().slots != op.slots) {
        fail(ErrorKind::invalid_argument, "Scores of {} slots do not fit a cache of {}.", op.slots,
             group.cross->shape().slots);
      }
    }
    return rows_of(op.heads.front().queries);
  }
};

// Returns the number of values in the live rows of the last node.
std::size_t count_rows_of_nodes(const Graph& graph, const Run& run, std::vector<int>& live_rows) {
  live_rows.clear();
  for (const Node& node : graph.nodes) {
    const int rows = std::visit(RowCounter{graph, run, live_rows, node.shape}, node.op);
    if (rows < 1 || rows > node.shape.rows) {
      fail(ErrorKind::invalid_argument, "A run has {} rows; it must have 1 to {}.", rows, node.shape.rows);
    }
    live_rows.push_back(rows);
  }
  return static_cast<std::size_t>(live_rows.back()) * graph.nodes.back().shape.width;
}

}  // namespace

std::size_t count_results(const Graph& graph, const Run& run) {
  std::vector<int> live_rows;
  return count_rows_of_nodes(graph, run, live_rows);
}

void count_live_rows(const Graph& graph, const Run& run, std::vector<int>& live_rows) {
  const std::size_t results = count_rows_of_nodes(graph, run, live_rows);
  if (run.output.size() != results) {
    fail(ErrorKind::invalid_argument, "A run produces {} values, but its output has room for {}.", results,
         run.output.size());
  }
}

}  // namespace fluister
