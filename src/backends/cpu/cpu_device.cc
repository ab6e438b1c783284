#include "backends/cpu/cpu_device.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/ceilings.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/cpu/stages.h"
#include "base/errors.h"
#include "base/overloaded.h"
#include "graph/memory_plan.h"

namespace fluister {
namespace cpu {
namespace {

// Increase this whenever the rotation, quantization, packing or order of weights, keys or values changes. It makes
// older files of packed weights invalid.
constexpr int kLayoutVersion = 3;

// The limits on the size of a slice, which one thread takes through a whole stage. Its activations should fit in that
// core's cache, but it needs enough rows to amortize reading the stage's weights.
constexpr int kMaxSliceTiles = 8;
constexpr int kMinSliceTiles = 4;
// A matrix provider packs the weights again for each slice, so its slices are larger.
constexpr int kMaxProvidedSliceTiles = 64;

// A buffer with this many rows is for the frames of an audio window, which fill it.
constexpr int kRowsForLargePages = 1024;

// Buffers that all programs of a device share. That is safe because programs run one at a time, and no activation
// outlives a run.
class SharedBuffers {
 public:
  // Returns a buffer of this size that is not in `taken`.
  std::shared_ptr<Buffer> get(std::size_t bytes, Pages pages, std::span<const std::shared_ptr<Buffer>> taken) {
    std::erase_if(buffers_, [](const auto& buffer) { return buffer.expired(); });
    for (const auto& known : buffers_) {
      std::shared_ptr<Buffer> buffer = known.lock();
      if (buffer->size() == bytes && std::find(taken.begin(), taken.end(), buffer) == taken.end()) return buffer;
    }
    auto buffer = std::make_shared<Buffer>(bytes, pages);
    buffers_.push_back(buffer);
    return buffer;
  }

 private:
  std::vector<std::weak_ptr<Buffer>> buffers_;
};

class CpuProgram final : public Program {
 public:
  CpuProgram(Graph graph, std::shared_ptr<const Weights> weights, Workers& workers, SharedBuffers& memory)
      : graph_(std::move(graph)), weights_(std::move(weights)), workers_(workers) {
    StagedGraph staged = divide_into_stages(graph_, *weights_, workers_);
    stages_ = std::move(staged.stages);

    const MemoryPlan plan = plan_memory(graph_, staged.stage_of_node);
    for (const auto& [shape, transient] : plan.buffers) {
      // A transient buffer has room for one slice for each thread, and slices are rounded up to whole tiles.
      const std::size_t rows = shape.rows + (transient ? (workers_.pool.size() + 1) * kTileRows : 0);
      const bool filled = !transient && shape.rows >= kRowsForLargePages;
      buffers_.push_back(
          memory.get(rows * stride_for(shape.width) * sizeof(float), filled ? Pages::large : Pages::small, buffers_));
    }
    for (const int buffer : plan.buffer_of_node) {
      const auto& [shape, transient] = plan.buffers[buffer];
      places_.push_back({{buffers_[buffer]->as<float>(), stride_for(shape.width)}, shape.width, transient});
    }
  }

  void run(const Run& run) override {
    count_live_rows(graph_, run, live_rows_);
    spans_.reset(0);
    const Frame frame = {run, workers_, places_, live_rows_, spans_};
    for (const Stage& stage : stages_) {
      throw_if_cancelled(run.cancellation);
      stage.across_rows ? stage.across_rows->run(frame) : run_row_steps(stage, frame);
    }
    if (run.output.empty()) return;
    const Place& last = places_.back();
    for_each_slice(workers_, live_rows_.back(), [&](const Slice& slice) {
      for (int row = slice.rows.begin; row < slice.rows.end; ++row) {
        const Range copies = spans_.has_joined() ? spans_.frames_of(row) : Range{row, row + 1};
        for (std::size_t copy = copies.begin; std::cmp_less(copy, copies.end); ++copy) {
          std::copy_n(last.rows[row], last.width, &run.output[copy * last.width]);
        }
      }
    });
  }

  std::vector<std::string> kernels() const override {
    const auto own = [&](const char* numbers) { return fmt::format("{}, {}", workers_.kernels.name, numbers); };
    const auto of_cache = [&](CacheRole role) {
      return own(is_int8_cache(role, workers_) ? "int8 KV cache" : "floats");
    };
    const Overloaded kernel = {
        [&](const Conv1d& op) { return weights_->matrix(op.weight).kernel(); },
        [&](const Linear& op) { return weights_->matrix(op.weight).kernel(); },
        [&](const Attention& op) {
          const auto* source = std::get_if<CacheLayer>(&op.source);
          return of_cache(source ? source->role : CacheRole::cross);
        },
        [&](const Store& op) { return of_cache(op.target.role); },
        [&](const AttentionScores&) { return of_cache(CacheRole::cross); },
        [&](const RelativeAttention&) { return own(workers_.precision == Precision::int8 ? "int8" : "floats"); },
        [&](const auto&) { return own("floats"); },
    };
    std::vector<std::string> names;
    names.reserve(graph_.nodes.size());
    for (const Node& node : graph_.nodes) names.push_back(std::visit(kernel, node.op));
    return names;
  }

 private:
  void run_row_steps(const Stage& stage, const Frame& frame) {
    const int rows = frame.rows_of(stage.row_steps.front()->result());
    const int tiles = divide_up(rows, kTileRows);
    const int threads = workers_.pool.size();
    if (tiles < threads * kMinSliceTiles) {
      for (const auto& step : stage.row_steps) step->run(frame);
      return;
    }
    const int most_tiles = workers_.provider ? kMaxProvidedSliceTiles : kMaxSliceTiles;
    const int slices = round_up(divide_up(tiles, most_tiles), threads);
    const int longest = divide_up(tiles, slices) * kTileRows;
    workers_.pool.for_each(slices, [&](int index, int thread) {
      const Range part = Range{0, tiles}.part(index, slices);
      const Slice slice = {{part.begin * kTileRows, std::min(rows, part.end * kTileRows)}, thread, thread * longest};
      for (const auto& step : stage.row_steps) {
        throw_if_cancelled(frame.run.cancellation);
        step->run_slice(frame, slice);
      }
    });
  }

  Graph graph_;
  std::shared_ptr<const Weights> weights_;
  Workers& workers_;
  std::vector<Stage> stages_;
  std::vector<std::shared_ptr<Buffer>> buffers_;
  std::vector<Place> places_;
  std::vector<int> live_rows_;
  FrameSpans spans_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(const Kernels& kernels, Precision precision, int threads, const MatrixProvider* provider)
      : info_{provider ? fmt::format("cpu:{}", provider->name) : "cpu",
              processor_name(),
              kernels.name,
              precision,
              threads,
              provider ? provider->library : ""},
        workers_(kernels, precision, threads, provider) {}

  const DeviceInfo& info() const override { return info_; }
  ThreadPool& threads() override { return workers_.pool; }

  // Only the int8 KV cache can store merged rows.
  std::optional<std::string> check(const Graph& graph) const override {
    return find_unsupported_op(graph, {.head_size = kHeadSize,
                                       .has_merge_rows = is_int8_cache(CacheRole::cross, workers_),
                                       .has_conformer_ops = true,
                                       .has_host_ops = true});
  }

  std::optional<Ceilings> measure_ceilings() override { return cpu::measure_ceilings(workers_); }

  std::string prepared_format() const override {
    if (workers_.precision != Precision::int8) return "";
    const std::string own = fmt::format("{}-{}", workers_.kernels.family, kLayoutVersion);
    return workers_.provider ? fmt::format("{}-{}", workers_.provider->name, own) : own;
  }

  std::unique_ptr<Cache> make_cache(const CacheShape& shape) override { return make_head_cache(shape, workers_); }

  std::unique_ptr<const Cache> view_cache(const CacheShape& shape, std::span<const std::byte> image) override {
    return view_int8_cache(shape, workers_.kernels, image);
  }

  std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph> graphs, PreparedParts& prepared,
                                                    const Cancellation* cancellation) override {
    return std::make_shared<Weights>(graphs, workers_, prepared, cancellation);
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) override {
    return std::make_unique<CpuProgram>(graph, std::static_pointer_cast<const Weights>(std::move(weights)), workers_,
                                        memory_);
  }

 private:
  DeviceInfo info_;
  Workers workers_;
  SharedBuffers memory_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Device> make_cpu_device(const cpu::Kernels& kernels, Precision precision, int threads) {
  return std::make_unique<cpu::CpuDevice>(kernels, precision, threads, nullptr);
}

std::unique_ptr<Device> make_cpu_device(const cpu::Kernels& kernels, const MatrixProvider& provider, int threads) {
  const Precision precision = provider.multiply_int8 ? Precision::int8 : Precision::float32;
  return std::make_unique<cpu::CpuDevice>(kernels, precision, threads, &provider);
}

}  // namespace fluister
