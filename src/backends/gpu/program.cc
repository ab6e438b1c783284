#include "backends/gpu/program.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backends/gpu/cache.h"
#include "backends/gpu/launches.h"
#include "base/errors.h"

namespace fluister::gpu {
namespace {

// With this minimum, steps with up to four windows of five beams have the same number of rounded rows.
constexpr unsigned kMinRoundedRows = 32;
constexpr std::size_t kMinControlBytes = 1 << 15;

class GpuProgram final : public Program {
 public:
  GpuProgram(Graph graph, std::shared_ptr<const Weights> weights, Context& context)
      : graph_(std::move(graph)),
        weights_(std::move(weights)),
        context_(context),
        plan_(make_plan(graph_, *weights_, context)) {
    borrow_buffers();
  }

  void run(const Run& run) override {
    count_live_rows(graph_, run, rows_.live);
    throw_if_cancelled(run.cancellation);
    round_rows();
    note_stored_slots(run);
    control_.describe(run);
    reserve_memory();
    write_control();
    write_input(run);
    list_launches(graph_, plan_, run, rows_, control_, memory_, launches_);
    if (!launches_.empty()) context_.driver->run(launches_, run.cancellation);
    count_launches();
    if (plan_.output) read_output(run);
  }

  std::vector<std::string> kernels() const override { return plan_.kernels; }

 private:
  Buffer& buffer_of(Place place) const { return *memory_.buffers[plan_.slots[place.slot].buffer]->get(); }

  void borrow_buffers() {
    std::vector<Access> accesses(plan_.buffers);
    for (const Slot& slot : plan_.slots) accesses[slot.buffer] = slot.access;
    std::map<Access, int> borrowed;
    for (const Access access : accesses) memory_.buffers.push_back(&context_.scratch[{access, borrowed[access]++}]);
  }

  void round_rows() {
    rows_.rounded.resize(rows_.live.size());
    for (std::size_t node = 0; node < rows_.live.size(); ++node) {
      const unsigned rounded = std::max(kMinRoundedRows, std::bit_ceil(static_cast<unsigned>(rows_.live[node])));
      rows_.rounded[node] = std::min(static_cast<int>(rounded), graph_.nodes[node].shape.rows);
    }
  }

  void note_stored_slots(const Run& run) const {
    for (const Step& step : plan_.steps) {
      const auto* store = std::get_if<StoreStep>(&step.work);
      if (store == nullptr || store->target.role != CacheRole::cross) continue;
      for (const RowGroup& group : run.groups) KeyValueCache::of(group.cross).stored = group.rows;
    }
    for (const RowGroup& group : run.groups) {
      if (!plan_.reads_cross_caches || KeyValueCache::of(group.cross).stored > 0) continue;
      fail(ErrorKind::invalid_argument, "attention: a row sees no stored slot.");
    }
  }

  void reserve_memory() {
    for (const Slot& slot : plan_.slots) {
      const int rows = rows_.rounded[static_cast<std::size_t>(slot.rows_like)];
      memory_.buffers[slot.buffer]->reserve(context_, rows * slot.row_bytes(), slot.access);
    }
    const std::size_t control_bytes = std::bit_ceil(control_.words.size() * sizeof(std::int32_t));
    memory_.control.reserve(context_, std::max(kMinControlBytes, control_bytes), Access::writes);
    for (const Step& step : plan_.steps) {
      const auto* product = std::get_if<MatmulStep>(&step.work);
      if (product == nullptr || product->kernel.code != Code::library_product) continue;
      const int panels = product->matrix->front().panels;
      const std::size_t column = float_row_bytes(plan_.slots[product->source.slot].blocks);
      memory_.unpacked_weights.reserve(context_, column * panels * BLOCK, Access::none);
      memory_.sums.reserve(context_, rows_.rounded[static_cast<std::size_t>(step.node)] * float_row_bytes(panels),
                           Access::none);
    }
  }

  void write(Buffer& buffer, std::size_t bytes, const std::function<void(std::byte*)>& fill) {
    buffer.write(bytes, fill);
    context_.counts.exchanged_bytes += static_cast<std::int64_t>(bytes);
  }

  void write_control() {
    const std::size_t bytes = control_.words.size() * sizeof(std::int32_t);
    if (bytes == 0) return;
    write(*memory_.control.get(), bytes, [&](std::byte* to) { std::memcpy(to, control_.words.data(), bytes); });
  }

  void write_input(const Run& run) {
    const Node& first = graph_.nodes.front();
    const auto* embed = std::get_if<Embed>(&first.op);
    const std::size_t stride = float_row_bytes(plan_.slots.front().blocks);
    // GPU memory can be very slow for the host to read, so each row is completed in host memory and then copied.
    row_.assign(stride / sizeof(float), 0);
    write(buffer_of({0}), rows_.live.front() * stride, [&](std::byte* to) {
      for (int row = 0; row < rows_.live.front(); ++row, to += stride) {
        if (embed != nullptr) {
          weights_->tables().embed(*embed, run, row, row_.data(), context_.host.scratch.front());
        } else {
          std::copy_n(&run.input[static_cast<std::size_t>(row) * first.shape.width], first.shape.width, row_.begin());
        }
        std::memcpy(to, row_.data(), stride);
      }
    });
  }

  // Calls `take(rows, stride)` with the rows at `place`, which has as many as the last node.
  template <typename Take>
  void read(Place place, const Take& take) {
    const int blocks = plan_.slots[place.slot].blocks;
    const std::size_t bytes = rows_.live.back() * float_row_bytes(blocks);
    buffer_of(place).read(
        bytes, [&](const std::byte* rows) { take(reinterpret_cast<const float*>(rows), std::size_t{BLOCK} * blocks); });
    context_.counts.exchanged_bytes += static_cast<std::int64_t>(bytes);
  }

  void read_output(const Run& run) {
    const std::size_t width = graph_.nodes.back().shape.width;
    if (plan_.input_of_logits) return read_logits(run, width);
    read(*plan_.output, [&](const float* rows, std::size_t stride) {
      for (int row = 0; row < rows_.live.back(); ++row)
        std::copy_n(rows + row * stride, width, &run.output[row * width]);
    });
  }

  void read_logits(const Run& run, std::size_t width) {
    const cpu::LogitRefiner& refiner = *weights_->tables().refiner(std::get<Linear>(graph_.nodes.back().op).weight);
    read(*plan_.input_of_logits, [&](const float* inputs, std::size_t input_stride) {
      read(*plan_.output, [&](const float* rows, std::size_t stride) {
        context_.host.pool.for_each(rows_.live.back(), [&](int row, int thread) {
          refiner.refine_copy(inputs + row * input_stride, rows + row * stride, &run.output[row * width],
                              context_.host.scratch[thread]);
        });
      });
    });
  }

  void count_launches() const {
    GpuCounts& counts = context_.counts;
    for (const Launch& launch : launches_) {
      ++counts.dispatches;
      if (launch.starts_submission) ++counts.submissions;
    }
    counts.recordings = context_.driver->recordings();
  }

  Graph graph_;
  std::shared_ptr<const Weights> weights_;
  Context& context_;
  Plan plan_;
  Workspace memory_;
  RunRows rows_;
  Control control_;
  std::vector<Launch> launches_;
  std::vector<float> row_;
};

}  // namespace

std::unique_ptr<Program> make_program(const Graph& graph, std::shared_ptr<const Weights> weights, Context& context) {
  return std::make_unique<GpuProgram>(graph, std::move(weights), context);
}

}  // namespace fluister::gpu
