#include "backends/cpu/stages.h"

#include <map>
#include <optional>

namespace fluister::cpu {
namespace {

// A visitor that adds the step for the next node. One step may also cover some of the nodes after it.
class StageBuilder {
 public:
  StageBuilder(const Graph& graph, const Weights& weights, const Workers& workers)
      : graph_(graph), weights_(weights), workers_(workers) {}

  StagedGraph build() {
    while (origins_.size() < graph_.nodes.size()) std::visit(*this, graph_[next()].op);
    return std::move(result_);
  }

  void operator()(const Input& op) { add_row_step(make_step(op, next(), weights_), next()); }
  void operator()(const Embed& op) { add_row_step(make_step(op, next(), weights_), next()); }
  void operator()(const Conv1d& op) { add_row_step(make_step(op, next(), weights_), next()); }
  void operator()(const TakeRows& op) { add_row_step(make_step(op, next(), weights_), next()); }
  void operator()(const Subsample& op) { add_row_step(make_step(op, next(), weights_), next()); }
  void operator()(const GatedConvolution& op) { add_row_step(make_step(op, next(), weights_), next()); }
  void operator()(const OneOf<Conv2d, DenseLayer> auto& op) { add_row_step(make_step(op, next(), weights_), next()); }
  void operator()(const OneOf<PooledNorm, ContextGate, Lstm> auto& op) {
    add_step_across_rows(make_step(op, next(), weights_), next());
  }
  void operator()(const LayerNorm& op) { add_row_step(make_step(op, next(), weights_), origin_of(op.input)); }

  void operator()(const Linear& first) {
    std::vector<Linear> siblings = {first};
    for (std::size_t node = origins_.size() + 1; node < graph_.nodes.size(); ++node) {
      const auto* sibling = std::get_if<Linear>(&graph_.nodes[node].op);
      // A node with a residual cannot join, because the residual could be the result of another sibling.
      if (sibling == nullptr || sibling->input != first.input || sibling->residual) break;
      if (sibling->weight->rows() != first.weight->rows() || sibling->needs_floats != first.needs_floats) break;
      siblings.push_back(*sibling);
    }
    add_row_step(make_step(siblings, next(), weights_), origin_of(first.input));
    for (std::size_t i = 1; i < siblings.size(); ++i) add_node(origin_of(first.input));
  }

  void operator()(const Attention& op) {
    std::shared_ptr<HeadCache> cache;
    if (std::holds_alternative<KeysAndValues>(op.source)) cache = working_cache(graph_[op.queries].shape);
    add_step_across_rows(make_step(op, next(), cache), origin_of(op.queries));
  }

  void operator()(const RelativeAttention& op) {
    add_step_across_rows(make_step(op, next(), weights_), origin_of(op.queries));
  }

  void operator()(const Store& op) {
    const std::size_t following = origins_.size() + 1;
    const auto* reader =
        following < graph_.nodes.size() ? std::get_if<Attention>(&graph_.nodes[following].op) : nullptr;
    const auto* source = reader != nullptr ? std::get_if<CacheLayer>(&reader->source) : nullptr;
    if (op.target.role != CacheRole::self || source == nullptr || source->role != CacheRole::self ||
        source->layer != op.target.layer)
      return add_step_across_rows(make_step(op), origin_of(op.source.keys));
    add_step_across_rows(make_step(op, *reader, static_cast<Value>(following)), origin_of(op.source.keys));
    add_node(origin_of(reader->queries));
  }

  void operator()(const AttentionScores& op) { add_step_across_rows(make_step(op, next()), next()); }

  void operator()(const MergeRows& op) {
    MergeSteps steps = make_steps(op, next());
    result_.stages.push_back({.across_rows = std::move(steps.join)});
    add_row_step(std::move(steps.average), next());
  }

 private:
  Value next() const { return static_cast<Value>(origins_.size()); }
  Value origin_of(Value value) const { return origins_[static_cast<std::size_t>(value)]; }

  void add_node(Value origin) {
    origins_.push_back(origin);
    result_.stage_of_node.push_back(static_cast<int>(result_.stages.size()) - 1);
  }

  void add_row_step(std::unique_ptr<RowStep> step, Value origin) {
    if (open_origin_ != origin) result_.stages.emplace_back();
    open_origin_ = origin;
    result_.stages.back().row_steps.push_back(std::move(step));
    add_node(origin);
  }

  void add_step_across_rows(std::unique_ptr<Step> step, Value origin) {
    result_.stages.push_back({.across_rows = std::move(step)});
    open_origin_.reset();
    add_node(origin);
  }

  std::shared_ptr<HeadCache> working_cache(Shape shape) {
    std::shared_ptr<HeadCache>& cache = working_caches_[{shape.rows, shape.width}];
    if (!cache) cache = make_head_cache({CacheRole::cross, 1, shape.width / kHeadSize, shape.rows}, workers_);
    return cache;
  }

  const Graph& graph_;
  const Weights& weights_;
  const Workers& workers_;
  StagedGraph result_;
  std::vector<Value> origins_;        // For each node so far, the node that defined its set of rows.
  std::optional<Value> open_origin_;  // The origin of the last stage, if more row steps may join that stage.
  std::map<std::pair<int, int>, std::shared_ptr<HeadCache>> working_caches_;
};

}  // namespace

StagedGraph divide_into_stages(const Graph& graph, const Weights& weights, const Workers& workers) {
  return StageBuilder(graph, weights, workers).build();
}

}  // namespace fluister::cpu
