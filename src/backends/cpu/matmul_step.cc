#include <algorithm>
#include <optional>
#include <utility>

#include "backends/cpu/step.h"
#include "base/errors.h"

namespace fluister::cpu {
namespace {

// With more tasks than threads, a fast core can take over work from a slow one. But nothing prefetches the start of a
// task, so only a large matrix gets more.
constexpr int kMaxTasksPerThread = 2;
constexpr std::size_t kMinWeightsOfExtraTask = 1'000'000;

struct Product {
  const Matrix* matrix;
  Value result;
  Activation activation = Activation::none;
  std::optional<Value> residual;
  const RowTable* positions = nullptr;
  const LogitRefiner* refiner = nullptr;

  // Does the part of the op that treats each column separately: the matmul, the activation and the residual.
  void compute(const Frame& frame, const Slice& slice, const std::byte* prepared, Range panels) const {
    const Rows out = frame.part(result, slice);
    matrix->multiply(prepared, slice.rows.size(), panels, out);
    const int first = panels.begin * kPanelColumns;
    const int end = std::min(panels.end * kPanelColumns, matrix->columns());
    for (int row = 0; row < slice.rows.size(); ++row) {
      float* values = out[row];
      const int size = panels.size() * kPanelColumns;
      if (activation == Activation::gelu) frame.workers.kernels.gelu(values + first, size);
      if (activation == Activation::silu)
        frame.workers.kernels.apply_gates(values + first, values + first, size, values + first);
      if (residual) {
        const float* added = frame.part(*residual, slice)[row];
        for (int column = first; column < end; ++column) values[column] += added[column];
      }
    }
  }

  // finish() does the part that needs whole rows: adding positional embeddings and refining logits.
  bool needs_finish() const { return positions != nullptr || refiner != nullptr; }

  void finish(const Frame& frame, const Slice& slice, Value input) const {
    Scratch& scratch = frame.workers.scratch[slice.thread];
    for (int row = 0; row < slice.rows.size(); ++row) {
      float* out = frame.part(result, slice)[row];
      if (positions) positions->add_row(slice.rows.begin + row, out, scratch);
      if (refiner) refiner->refine(frame.part(input, slice)[row], out, scratch);
    }
  }
};

// Linear nodes that share an input, or a convolution. A convolution is a matmul whose rows are patches of three input
// rows (im2col).
class MatmulStep final : public RowStep {
 public:
  MatmulStep(Value input, std::vector<Product> products, std::optional<int> convolution_stride)
      : RowStep(products.front().result), input_(input), products_(std::move(products)), stride_(convolution_stride) {
    for (const Product& product : products_) panels_ += product.matrix->panels();
  }

  void run_slice(const Frame& frame, const Slice& slice) const override {
    auto* prepared = frame.workers.scratch[slice.thread].prepared.reserve<std::byte>(slice.rows.size() * row_bytes());
    prepare(frame, slice, prepared);
    compute(frame, slice, prepared, {0, panels_});
    for (const Product& product : products_) {
      if (product.needs_finish()) product.finish(frame, slice, input_);
    }
  }

  // This is used for few rows. The time then goes into reading the weights, so the threads divide the columns.
  void run(const Frame& frame) override {
    Workers& workers = frame.workers;
    const int rows = frame.rows_of(result());
    auto* prepared = workers.scratch[0].prepared.reserve<std::byte>(rows * row_bytes());
    for_each_slice(workers, rows,
                   [&](const Slice& slice) { prepare(frame, slice, prepared + slice.rows.begin * row_bytes()); });

    // Half a tile is still efficient, and divides a small matrix more evenly.
    const int unit = divide_up(workers.kernels.tile_panels, 2);
    const int units = divide_up(panels_, unit);
    const int tasks = std::min(units, count_tasks(workers.pool.size()));
    workers.pool.for_each(tasks, [&](int task, int thread) {
      throw_if_cancelled(frame.run.cancellation);
      const Range own = Range{0, units}.part(task, tasks);
      compute(frame, {{0, rows}, thread, 0}, prepared, {own.begin * unit, own.end * unit});
    });

    for (const Product& product : products_) {
      if (!product.needs_finish()) continue;
      workers.pool.for_each(rows, [&](int row, int thread) {
        product.finish(frame, {{row, row + 1}, thread, row}, input_);
      });
    }
  }

 private:
  std::size_t row_bytes() const { return products_.front().matrix->prepared_bytes(); }

  int count_tasks(int threads) const {
    const std::size_t weights = std::size_t{kPanelColumns} * panels_ * products_.front().matrix->depth();
    return threads *
           static_cast<int>(std::clamp<std::size_t>(weights / kMinWeightsOfExtraTask / threads, 1, kMaxTasksPerThread));
  }

  void prepare(const Frame& frame, const Slice& slice, std::byte* prepared) const {
    Scratch& scratch = frame.workers.scratch[slice.thread];
    for (int row = 0; row < slice.rows.size(); ++row, prepared += row_bytes()) {
      const float* values = stride_ ? patch(frame, slice.rows.begin + row, scratch) : frame.part(input_, slice)[row];
      products_.front().matrix->prepare(values, prepared, scratch);
    }
  }

  const float* patch(const Frame& frame, int row, Scratch& scratch) const {
    const int width = frame.width_of(input_);
    auto* values = scratch.rows.reserve<float>(width * kConvolutionTaps);
    for (int tap = 0; tap < kConvolutionTaps; ++tap) {
      const int source = row * *stride_ + tap - 1;
      const float* from = source >= 0 && source < frame.rows_of(input_) ? frame.whole(input_)[source] : nullptr;
      for (int i = 0; i < width; ++i) values[i * kConvolutionTaps + tap] = from ? from[i] : 0.0f;
    }
    return values;
  }

  // `panels` is a range in the concatenated panels of all the matrices.
  void compute(const Frame& frame, const Slice& slice, const std::byte* prepared, Range panels) const {
    for (const Product& product : products_) {
      const int count = product.matrix->panels();
      const Range own = {std::max(panels.begin, 0), std::min(panels.end, count)};
      if (own.size() > 0) product.compute(frame, slice, prepared, own);
      panels = {panels.begin - count, panels.end - count};
    }
  }

  Value input_;
  std::vector<Product> products_;
  std::optional<int> stride_;
  int panels_ = 0;
};

}  // namespace

std::unique_ptr<RowStep> make_step(const Conv1d& op, Value result, const Weights& weights) {
  const Product product = {
      .matrix = &weights.matrix(op.weight),
      .result = result,
      .activation = Activation::gelu,
      .positions = op.positions ? &weights.tables().table(op.positions) : nullptr,
  };
  return std::make_unique<MatmulStep>(op.input, std::vector{product}, op.stride);
}

std::unique_ptr<RowStep> make_step(std::span<const Linear> ops, Value first_result, const Weights& weights) {
  std::vector<Product> products;
  for (const Linear& op : ops) {
    products.push_back({
        .matrix = &weights.matrix(op.weight),
        .result = static_cast<Value>(static_cast<std::size_t>(first_result) + products.size()),
        .activation = op.activation,
        .residual = op.residual,
        .refiner = weights.tables().refiner(op.weight),
    });
  }
  return std::make_unique<MatmulStep>(ops.front().input, std::move(products), std::nullopt);
}

}  // namespace fluister::cpu
