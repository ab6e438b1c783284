#include <algorithm>
#include <utility>

#include "backends/cpu/step.h"

namespace fluister::cpu {
namespace {

// `Compute` fills one row: (frame, slice, index within the slice, out).
template <typename Compute>
class EachRowStep final : public RowStep {
 public:
  EachRowStep(Value result, Compute compute) : RowStep(result), compute_(std::move(compute)) {}

  void run_slice(const Frame& frame, const Slice& slice) const override {
    const Rows out = frame.part(result(), slice);
    for (int row = 0; row < slice.rows.size(); ++row) {
      compute_(frame, slice, row, std::span(out[row], frame.width_of(result())));
    }
  }

 private:
  Compute compute_;
};

template <typename Compute>
std::unique_ptr<RowStep> each_row(Value result, Compute compute) {
  return std::make_unique<EachRowStep<Compute>>(result, std::move(compute));
}

}  // namespace

std::unique_ptr<RowStep> make_step(const Input&, Value result, const Weights&) {
  return each_row(result, [](const Frame& frame, const Slice& slice, int row, std::span<float> out) {
    std::copy_n(&frame.run.input[(slice.rows.begin + row) * out.size()], out.size(), out.begin());
  });
}

std::unique_ptr<RowStep> make_step(const Embed& op, Value result, const Weights& weights) {
  return each_row(
      result, [op, &tables = weights.tables()](const Frame& frame, const Slice& slice, int row, std::span<float> out) {
        tables.embed(op, frame.run, slice.rows.begin + row, out.data(), frame.workers.scratch[slice.thread]);
      });
}

std::unique_ptr<RowStep> make_step(const LayerNorm& op, Value result, const Weights& weights) {
  return each_row(result, [input = op.input, gain = weights.vector(op.gain), bias = weights.vector(op.bias)](
                              const Frame& frame, const Slice& slice, int row, std::span<float> out) {
    frame.workers.kernels.layer_norm(frame.part(input, slice)[row], gain, bias, static_cast<int>(out.size()),
                                     out.data());
  });
}

std::unique_ptr<RowStep> make_step(const TakeRows& op, Value result, const Weights&) {
  return each_row(result, [input = op.input](const Frame& frame, const Slice& slice, int row, std::span<float> out) {
    std::copy_n(frame.whole(input)[frame.run.taken[slice.rows.begin + row]], out.size(), out.begin());
  });
}

}  // namespace fluister::cpu
