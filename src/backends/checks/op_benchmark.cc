#include "backends/checks/op_benchmark.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "backends/checks/conformer_trials.h"
#include "backends/checks/op_trials.h"
#include "backends/checks/sampler.h"
#include "base/best_seconds.h"
#include "base/errors.h"

namespace fluister {
namespace {

// The dimensions of whisper-small.
constexpr int kHeads = 12;
constexpr int kSmallWidth = kHeads * kTrialHeadSize;
constexpr int kFrames = 1500;
constexpr int kMelBins = 80;
constexpr int kVocabulary = 51865;
constexpr int kBeams = 5;
constexpr int kWindowTokens = 100;

constexpr Repetitions kForEachOp = {.least_runs = 3, .least_seconds = 0.25};

struct Workload {
  std::string op;
  std::string shape;
  double multiply_adds;
  std::function<Trial(Device&)> prepare;
};

double multiply_adds(ProductShape shape) { return static_cast<double>(shape.rows) * shape.depth * shape.columns; }

Workload conv1d(ProductShape shape, int stride) {
  return {"conv1d", describe(shape, stride), multiply_adds(shape) * kConvolutionTaps / stride,
          [=](Device& on) { return conv1d_trial(on, shape, stride); }};
}

Workload linear(ProductShape shape, Epilogue epilogue) {
  return {"linear", describe(shape, epilogue), multiply_adds(shape),
          [=](Device& on) { return linear_trial(on, shape, epilogue); }};
}

Workload attention(const char* kind, int rows, int slots, std::function<Trial(Device&, AttentionShape)> prepare) {
  const AttentionShape shape = {rows, slots, kHeads};
  return {"attention", describe(kind, shape), 2.0 * rows * slots * kSmallWidth,
          [shape, prepare = std::move(prepare)](Device& on) { return prepare(on, shape); }};
}

Trial cross_store_trial(Device& device) {
  auto cache = make_trial_cache(device, CacheRole::cross, kHeads, kFrames);
  Trial trial = store_trial(device, *cache, Sampler().values(kFrames * kSmallWidth));
  trial.caches.push_back(std::move(cache));
  return trial;
}

std::vector<Workload> workloads() {
  const std::string window = fmt::format("{} x {}", kFrames, kSmallWidth);
  return {
      conv1d({2 * kFrames, kMelBins, kSmallWidth}, 1),
      conv1d({2 * kFrames, kSmallWidth, kSmallWidth}, 2),
      {"embed", fmt::format("{} x {}", kBeams, kSmallWidth), 0,
       [](Device& on) { return embed_trial(on, kBeams, kVocabulary, kSmallWidth); }},
      {"layer_norm", window, 0, [](Device& on) { return layer_norm_trial(on, kFrames, kSmallWidth); }},
      linear({kFrames, kSmallWidth, kSmallWidth}, Epilogue::residual),
      linear({kFrames, kSmallWidth, 4 * kSmallWidth}, Epilogue::gelu),
      linear({kFrames, 4 * kSmallWidth, kSmallWidth}, Epilogue::bias),
      linear({kBeams, kSmallWidth, 4 * kSmallWidth}, Epilogue::gelu),
      linear({kBeams, kSmallWidth, kVocabulary}, Epilogue::logits),
      attention("encoder", kFrames, kFrames, attention_among_rows_trial),
      attention("cross", kBeams, kFrames, cross_attention_trial),
      attention("masked", kBeams, 300,
                [](Device& on, AttentionShape shape) { return self_attention_trial(on, shape, 1); }),
      {"store", window, 0, cross_store_trial},
      {"take_rows", fmt::format("4 of 224 x {}", kSmallWidth), 0,
       [](Device& on) { return take_rows_trial(on, 224, kSmallWidth); }},
      {"attention_scores", describe("cross", {kWindowTokens, kFrames, 2}),
       2.0 * kWindowTokens * kFrames * kTrialHeadSize,
       [](Device& on) {
         return attention_scores_trial(on, {kWindowTokens, kFrames, kHeads});
       }},
  };
}

// One window, with the dimensions of Parakeet TDT 0.6B.
std::vector<Workload> conformer_workloads() {
  static constexpr int kRows = 375;
  static constexpr int kConformerWidth = 1024;
  return {
      {"subsample", "3000 x 128, 256 channels", kRows * (80.0 * 256 * 256 + 336.0 * 256 * Subsample::kTaps),
       [](Device& on) {
         return subsample_trial(on, {3000, 128}, 256);
       }},
      {"gated_convolution", "375 x 1024, 9 taps", 9.0 * kRows * kConformerWidth,
       [](Device& on) { return gated_convolution_trial(on, {kRows}, kConformerWidth, 9); }},
      {"relative_attention", "375 x 375, 8 heads of 128", 3.0 * kRows * kRows * kConformerWidth,
       [](Device& on) { return relative_attention_trial(on, {kRows}, 8, 128); }},
  };
}

}  // namespace

std::vector<OpTiming> time_ops(Device& device, std::string_view op, const Cancellation* cancellation) {
  std::vector<OpTiming> timings;
  std::vector<std::string> known;
  std::vector<Workload> all = workloads();
  if (has_conformer_ops(device)) std::ranges::move(conformer_workloads(), std::back_inserter(all));
  for (const Workload& workload : all) {
    if (known.empty() || known.back() != workload.op) known.push_back(workload.op);
    if (!op.empty() && op != workload.op) continue;
    Trial trial = workload.prepare(device);
    const double seconds = best_seconds(kForEachOp, [&] { trial.run(cancellation); });
    timings.push_back({workload.op, workload.shape, seconds, workload.multiply_adds, trial.program->kernels().back()});
  }
  if (timings.empty()) {
    fail(ErrorKind::invalid_argument, "There is no op '{}'. Choose from: {}.", op, fmt::join(known, ", "));
  }
  return timings;
}

}  // namespace fluister
