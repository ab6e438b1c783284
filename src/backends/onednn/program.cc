#include "backends/onednn/program.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/errors.h"
#include "base/overloaded.h"
#include "graph/memory_plan.h"

namespace fluister::onednn {
namespace {

// Work that is queued on a GPU cannot be cancelled. From this many rows on, waiting after each node costs little and
// keeps cancellation prompt.
constexpr int kRowsWorthWaitingFor = 128;

// Rows after the live ones may hold any value. No op lets them affect a live row.
class OneDnnProgram final : public Program {
 public:
  OneDnnProgram(Graph graph, std::shared_ptr<const Weights> weights, Context& context)
      : graph_(std::move(graph)), weights_(std::move(weights)), context_(context), engine_(*context.engine) {
    std::vector<int> stages(graph_.nodes.size());
    std::iota(stages.begin(), stages.end(), 0);
    const MemoryPlan plan = plan_memory(graph_, stages);
    for (const auto& [shape, transient] : plan.buffers) {
      const std::size_t rows = shape.rows + engine_.spare_rows(shape.rows);
      buffers_.push_back(shape.width == 0 ? nullptr
                                          : engine_.allocate(rows * shape.width * sizeof(float), Pages::large));
    }
    for (const int buffer : plan.buffer_of_node) places_.push_back(floats_of(buffers_[buffer]));
  }

  void run(const Run& run) override {
    count_live_rows(graph_, run, live_rows_);
    run_ = &run;
    prepared_.reset();
    has_masks_ = false;
    context_.call_library([&] {
      for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
        throw_if_cancelled(run.cancellation);
        std::visit([&](const auto& op) { compute(op, static_cast<Value>(node)); }, graph_.nodes[node].op);
        if (live_rows_[node] >= kRowsWorthWaitingFor) engine_.wait();
      }
      engine_.wait();
      if (!run.output.empty()) engine_.download(places_.back(), std::as_writable_bytes(run.output));
    });
  }

  std::vector<std::string> kernels() const override {
    const auto library = [&](const std::string& what) { return fmt::format("{}, {}", context_.info.library, what); };
    const auto convolution = [&](const TensorPointer& weight) {
      return library(fmt::format("convolution {}", weights_->matrix(weight).kernel_name()));
    };
    const Overloaded kernel = {
        [&](const Input&) -> std::string { return "a copy from the host"; },
        [&](const Embed&) -> std::string { return "a look-up on the host"; },
        [&](const Conv1d& op) { return convolution(op.weight); },
        [&](const Linear& op) { return convolution(op.weight); },
        [&](const LayerNorm&) { return library("layer normalization"); },
        [&](const Attention&) { return library("matmul and softmax, in floats"); },
        [&](const AttentionScores&) { return library("matmul, in floats"); },
        [&](const Store&) { return library("reorder"); },
        [&](const TakeRows&) { return library("reorder"); },
        [&](const MergeRows& op) -> std::string { refuse(op); },
        [&](const ConformerOrHostOp auto& op) -> std::string { refuse(op); },
    };
    std::vector<std::string> names;
    context_.call_library([&] {
      for (const Node& node : graph_.nodes) names.push_back(std::visit(kernel, node.op));
    });
    return names;
  }

 private:
  float* at(Value value) const { return places_[static_cast<std::size_t>(value)]; }
  int live_rows(Value value) const { return live_rows_[static_cast<std::size_t>(value)]; }
  int rounded_rows(Value value) const { return engine_.rounded_rows(live_rows(value)); }
  int width(Value value) const { return graph_[value].shape.width; }

  void compute(const Input&, Value result) { engine_.upload(std::as_bytes(run_->input), at(result)); }

  void compute(const Embed& op, Value result) {
    const std::size_t size = static_cast<std::size_t>(live_rows(result)) * width(result);
    const Mapped host(engine_, at(result), size * sizeof(float));
    for (int row = 0; row < live_rows(result); ++row) {
      weights_->tables().embed(op, *run_, row, host.as<float>() + row * width(result), context_.host.scratch[0]);
    }
  }

  void compute(const Conv1d& op, Value result) {
    const int rows = rounded_rows(op.input);
    // The last live row's convolution reads the first spare row, which must be zero.
    if (rows > live_rows(op.input)) {
      engine_.clear(at(op.input) + live_rows(op.input) * width(op.input), width(op.input) * sizeof(float));
    }
    weights_->matrix(op.weight).multiply(at(op.input), rows, at(result));
    if (!op.positions) return;
    context_.primitives.add(at(result), 1, divide_up(rows, op.stride) * width(result), weights_->floats(op.positions));
  }

  void compute(const LayerNorm& op, Value result) {
    context_.primitives.normalize(at(op.input), rounded_rows(result), width(result), weights_->floats(op.gain),
                                  weights_->floats(op.bias), at(result));
  }

  void compute(const Linear& op, Value result) {
    Products& products = context_.products;
    if (prepared_ != op.input) products.prepare(at(op.input), {rounded_rows(op.input), width(op.input)});
    prepared_ = op.input;
    products.multiply(weights_->matrix(op.weight), op.activation, op.residual ? at(*op.residual) : nullptr, at(result));
    if (const cpu::LogitRefiner* refiner = weights_->tables().refiner(op.weight)) {
      products.refine(*refiner, live_rows(result), width(result), at(result));
    }
  }

  void compute(const Attention& op, Value result) {
    if (const auto* source = std::get_if<CacheLayer>(&op.source)) {
      if (source->role == CacheRole::self && !std::exchange(has_masks_, true)) {
        context_.attender.upload_masks(run_->groups);
      }
      return context_.attender.attend(op, *source, run_->groups, *run_, at(op.queries), at(result));
    }
    const auto [keys, values] = std::get<KeysAndValues>(op.source);
    const CacheShape shape = {CacheRole::cross, 1, width(keys) / kHeadSize, graph_[keys].shape.rows};
    if (!working_cache_ || working_cache_->shape() != shape) working_cache_.emplace(shape, context_.primitives);
    working_cache_->store(0, at(keys), at(values), live_rows(keys), {});
    const RowGroup all = {.rows = live_rows(result), .cross = &*working_cache_};
    context_.attender.attend(op, {CacheRole::cross, 0}, {&all, 1}, *run_, at(op.queries), at(result));
  }

  void compute(const Store& op, Value) {
    const auto [keys, values] = op.source;
    int first = 0;
    for (const RowGroup& group : run_->groups) {
      const std::span slots = op.target.role == CacheRole::self ? run_->slots.subspan(first, group.rows) : run_->slots;
      static_cast<KeyValueCache*>(group.cache(op.target.role))
          ->store(op.target.layer, at(keys) + first * width(keys), at(values) + first * width(keys), group.rows, slots);
      first += group.rows;
    }
  }

  static void compute(const MergeRows& op, Value) { refuse(op); }
  static void compute(const ConformerOrHostOp auto& op, Value) { refuse(op); }

  void compute(const TakeRows& op, Value result) {
    const auto row = [&](Value value, int index) {
      return Stack::dense(at(value) + index * width(value), {1, 1, width(value)});
    };
    for (int index = 0; index < live_rows(result); ++index) {
      context_.primitives.copy(row(op.input, run_->taken[index]), row(result, index));
    }
  }

  void compute(const AttentionScores& op, Value result) {
    // The result is assembled on the host, because a head's columns do not have the alignment that a GPU needs.
    std::vector<float> scores(static_cast<std::size_t>(live_rows(result)) * width(result));
    float* out = scores.data();
    for (const AttentionScores::Head& head : op.heads) {
      context_.attender.write_scores(head, *run_, at(head.queries), out, width(result));
      out += op.slots;
    }
    engine_.upload(std::as_bytes(std::span(scores)), at(result));
  }

  Graph graph_;
  std::shared_ptr<const Weights> weights_;
  Context& context_;
  Engine& engine_;
  std::vector<DeviceMemory> buffers_;
  std::vector<float*> places_;
  std::optional<KeyValueCache> working_cache_;  // For attention without a cache, as in the encoder.

  // The state of the current run.
  const Run* run_ = nullptr;
  std::vector<int> live_rows_;
  std::optional<Value> prepared_;  // The input of the last linear layer.
  bool has_masks_ = false;
};

}  // namespace

std::unique_ptr<Program> make_program(const Graph& graph, std::shared_ptr<const Weights> weights, Context& context) {
  return std::make_unique<OneDnnProgram>(graph, std::move(weights), context);
}

}  // namespace fluister::onednn
