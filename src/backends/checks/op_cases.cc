#include "backends/checks/op_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "backends/checks/conformer_trials.h"
#include "backends/checks/merging_trials.h"
#include "backends/checks/op_trials.h"
#include "backends/checks/sampler.h"
#include "backends/reference/reference_device.h"

namespace fluister {
namespace {

// Both matmuls of attention add rounding error. The error of the scores matters most when a few keys get most of the
// weight.
constexpr double kMatmulsInAttention = 2.5;
// GELU and SiLU shrink the results more than they shrink their errors, so the relative error grows.
constexpr double kGeluFactor = 1.5;

Judge exactly() {
  return each_error_within([](double, double) { return 0; });
}

// Whisper has outlier channels that are a hundred times as large as the others. Here the weights ignore the outlier, so
// the result is small and its quantization error shows.
Trial outlier_trial(Device& device) {
  constexpr int kDepth = 768;
  Sampler sample;
  std::vector<float> input = sample.values(8 * kDepth);
  std::vector<float> weights = sample.values(32 * kDepth);
  for (int row = 0; row < 8; ++row) input[row * kDepth + 77] = 100;
  for (int column = 0; column < 32; ++column) weights[column * kDepth + 77] = 0;
  return linear_trial(device, std::move(input), {make_tensor("weights", 32, kDepth, std::move(weights))});
}

Trial zeros_trial(Device& device) { return linear_trial(device, std::vector<float>(128), Sampler().affine(20, 128)); }

// Tests GELU alone. The input is zero, so the bias reaches GELU unchanged at any precision.
Trial gelu_trial(Device& device, std::vector<float> bias) {
  const int size = static_cast<int>(bias.size());
  const Affine weights = {Sampler().tensor(size, 4), make_tensor("bias", 1, size, std::move(bias))};
  return linear_trial(device, std::vector<float>(4), weights, Activation::gelu);
}

Trial two_windows_trial(Device& device) {
  Trial trial = cross_attention_trial(device, {.rows = 12, .slots = 67, .heads = 2});
  Trial other = cross_attention_trial(device, {.rows = 1, .slots = 1500, .heads = 2});
  trial.groups = {{.rows = 5, .cross = other.caches.front().get()}, {.rows = 7, .cross = trial.caches.front().get()}};
  trial.caches.push_back(std::move(other.caches.front()));
  return trial;
}

// The scores reach 240, where a softmax would overflow unless it subtracts the maximum.
Trial dominant_key_trial(Device& device) {
  constexpr int kSlots = 130;
  const std::vector<float> window = Sampler().values(kSlots * kTrialHeadSize);
  std::vector<float> queries(window.end() - 4 * kTrialHeadSize, window.end());
  for (float& value : queries) value *= 30;
  Trial trial = cache_attention_trial(device, CacheRole::cross, 1, std::move(queries));
  Cache& cache = *trial.caches.emplace_back(make_trial_cache(device, CacheRole::cross, 1, kSlots));
  store_trial(device, cache, window).run();
  trial.groups = {{.rows = 4, .cross = &cache}};
  return trial;
}

// Builds a list of cases, and gives each kind of trial its name and its tolerance.
class CaseList {
 public:
  explicit CaseList(Rounding rounding) : rounding_(rounding) {}

  void add(const char* op, std::string name, std::function<Trial(Device&)> prepare, Judge judge) {
    cases_.push_back({op, std::move(name), std::move(prepare), std::move(judge)});
  }

  void linear(ProductShape shape, Epilogue epilogue = Epilogue::bias) {
    Judge judge =
        evenly_within(product_error(shape.depth) * (activation_of(epilogue) == Activation::none ? 1 : kGeluFactor));
    if (epilogue == Epilogue::logits && rounding_.keeps_floats()) judge = exact_for_top_logits(shape);
    add(
        "linear", describe(shape, epilogue), [=](Device& on) { return linear_trial(on, shape, epilogue); }, judge);
  }

  void conv1d(ProductShape shape, int stride) {
    add(
        "conv1d", describe(shape, stride), [=](Device& on) { return conv1d_trial(on, shape, stride); },
        evenly_within(kGeluFactor * product_error(kConvolutionTaps * shape.depth)));
  }

  void layer_norm(int rows, int width) {
    constexpr float kMean = 10;
    add(
        "layer_norm", fmt::format("{} x {}, large mean", rows, width),
        [=](Device& on) { return layer_norm_trial(on, rows, width, kMean); },
        evenly_within(kMean * rounding_.value_error()));
  }

  void embed(int rows, int vocabulary, int width) {
    add(
        "embed", fmt::format("{} of {} x {}", rows, vocabulary, width),
        [=](Device& on) { return embed_trial(on, rows, vocabulary, width); },
        evenly_within(rounding_.products == Precision::float32 ? kFloatError : kHalfError));
  }

  void attention_among_rows(AttentionShape shape) {
    add(
        "attention", describe("encoder", shape), [=](Device& on) { return attention_among_rows_trial(on, shape); },
        evenly_within(attention_error(std::max(shape.slots, shape.padded_slots))));
  }

  void cross_attention(AttentionShape shape) {
    add(
        "store, attention", describe("cross", shape), [=](Device& on) { return cross_attention_trial(on, shape); },
        evenly_within(attention_error(std::max(shape.slots, shape.padded_slots))));
  }

  void self_attention(AttentionShape shape) {
    Rounding of_cache = rounding_;
    if (of_cache.products != Precision::float32) of_cache.products = Precision::float16;
    add(
        "store, attention", describe("masked", shape), [=](Device& on) { return self_attention_trial(on, shape); },
        evenly_within(kMatmulsInAttention * fluister::product_error(of_cache, kTrialHeadSize + shape.slots)));
  }

  void attention_scores(AttentionShape shape) {
    add(
        "attention_scores", describe("cross", shape), [=](Device& on) { return attention_scores_trial(on, shape); },
        evenly_within(product_error(kTrialHeadSize)));
  }

  void block() {
    // The shape has three full tiles, a partial tile, and two heads. Each result depends on six matmuls.
    constexpr Shape kShape = {21, 2 * kTrialHeadSize};
    add(
        "attention, linear", "a block, 21 rows", [=](Device& on) { return block_trial(on, kShape); },
        typically_within(std::sqrt(6) * product_error(kShape.width)));
  }

  void merged_attention(AttentionShape shape) {
    add(
        "merge_rows, attention", describe("encoder", shape),
        [=](Device& on) { return merged_attention_trial(on, shape); },
        evenly_within(attention_error(shape.padded_slots)));
  }

  // The constant term is for very negative inputs, where the rounding error of 1 + erf() is multiplied by half the
  // input.
  void gelu(const char* name, const std::vector<float>& inputs) {
    const bool has_uniform_quantization = !rounding_.keeps_floats() && rounding_.products == Precision::int8;
    add(
        "linear", name, [=](Device& on) { return gelu_trial(on, inputs); },
        each_error_within([=, error = rounding_.value_error()](double expected, double largest) {
          return error * (4 + std::abs(has_uniform_quantization ? largest : expected));
        }));
  }

  double product_error(int depth) const { return fluister::product_error(rounding_, depth); }
  double attention_error(int slots) const { return kMatmulsInAttention * product_error(kTrialHeadSize + slots); }

  std::vector<OpCase> finish() { return std::move(cases_); }

 private:
  // Logits within 3 of the row's maximum must have float32 accuracy. The sampled embeddings have a mean of 2 and a
  // standard deviation of 0.3.
  Judge exact_for_top_logits(ProductShape shape) const {
    const int depth = shape.depth;
    const double exact = 6 * fluister::product_error(Precision::float32, depth) * 2 * std::sqrt(depth);
    const double rough = std::max(6 * product_error(depth) * 0.3 * std::sqrt(depth), exact);
    return each_error_within([=](double expected, double largest) { return expected > largest - 3 ? exact : rough; },
                             shape.columns);
  }

  Rounding rounding_;
  std::vector<OpCase> cases_;
};

}  // namespace

Deviation OpCase::check(Device& device, const Cancellation* cancellation) const {
  const std::unique_ptr<Device> reference = make_reference_device();
  const std::vector<float> expected = prepare(*reference).run(cancellation);
  return judge(expected, prepare(device).run(cancellation));
}

std::vector<OpCase> ragged_cases(Rounding rounding) {
  CaseList list(rounding);
  for (const auto& [rows, stride] : {std::pair{1, 1}, {75, 1}, {2, 2}, {31, 2}, {150, 2}}) {
    list.conv1d({rows, 80, 70}, stride);
  }
  list.embed(4, 37, 64);
  for (const int width : {64, 384, 1280}) list.layer_norm(7, width);

  // These shapes cover each tile height, one block and several, less than one panel and more than four, the
  // quantization of narrow and of wide models, and rows that are divided into slices.
  for (const ProductShape shape : {ProductShape{1, 64, 97},
                                   {2, 80, 83},
                                   {3, 128, 33},
                                   {4, 200, 64},
                                   {5, 384, 81},
                                   {6, 192, 17},
                                   {13, 300, 70},
                                   {2, 576, 530},
                                   {7, 5120, 40},
                                   {151, 128, 20}}) {
    list.linear(shape);
  }
  list.linear({9, 100, 100}, Epilogue::residual);
  list.linear({5, 128, 1003}, Epilogue::logits);
  for (const int rows : {7, 131}) {
    list.add(
        "layer_norm, linear", fmt::format("two layers, {} rows", rows),
        [=](Device& on) { return two_layers_trial(on, rows); },
        evenly_within(2 * kGeluFactor * list.product_error(200)));
  }
  // The rotation spreads the outlier over 128 values and adds 8.8 to each. The quantization steps grow by that factor.
  list.add("linear", "outliers", outlier_trial, evenly_within(list.product_error(768) * 100 / std::sqrt(2 * 128.0)));
  list.add("linear", "zeros", zeros_trial, evenly_within(rounding.results));
  // These are two cases, because with uniform quantization the tolerance of the large inputs would hide any error in
  // the small ones.
  std::vector<float> bend;
  for (int step = -400; step <= 400; ++step) bend.push_back(static_cast<float>(step) / 40);
  list.gelu("GELU from -10 to 10", bend);
  list.gelu("GELU near the limits of float16", {-60000, 60000, 1});

  for (const int rows : {1, 5, 64, 65, 200}) list.attention_among_rows({rows, rows, 1});
  list.attention_among_rows({21, 21, 2, 100});
  for (const int slots : {1, 37, 64, 149, 150}) list.cross_attention({7, slots, 2, 150});
  list.add("store, attention", "cross, two windows", two_windows_trial, evenly_within(list.attention_error(67)));
  list.add("store, attention", "cross, one dominant key", dominant_key_trial,
           evenly_within(list.product_error(kTrialHeadSize)));
  // This needs more than one pass over the rows and over the slots.
  list.self_attention({29, 139, 2});
  list.add("store, attention", "masked and cross, six windows", six_windows_trial,
           evenly_within(2 * list.attention_error(kTrialHeadSize)));
  list.add(
      "attention, linear", "encoder, 70 rows", [](Device& on) { return attention_and_layer_trial(on, 70); },
      evenly_within(2 * list.attention_error(70)));
  list.block();
  list.attention_scores({7, 37, 3});
  list.add(
      "take_rows", "4 of 9 x 64", [](Device& on) { return take_rows_trial(on, 9, 64); }, exactly());
  return list.finish();
}

std::vector<OpCase> merging_cases(const Device& device) {
  if (!has_merge_rows(device)) return {};
  CaseList list(rounding_of(device));
  for (const int rows : {1, 300}) {
    list.add(
        "merge_rows", fmt::format("{} x 128, twice", rows), [=](Device& on) { return merge_trial(on, rows, 128); },
        evenly_within(kFloatError));
  }
  // With 41 rows the padding starts inside a thinned slot, and with 180 at the boundary of one.
  for (const int rows : {41, 180}) {
    list.merged_attention({rows, rows, 2, 300});
    const AttentionShape cross = {7, rows, 2, 300};
    list.add(
        "merge_rows, store, attention", describe("cross", cross),
        [=](Device& on) { return merged_cross_attention_trial(on, cross); }, evenly_within(list.attention_error(300)));
  }
  const AttentionShape scored = {7, 37, 3};
  list.add(
      "merge_rows, attention_scores", describe("cross", scored),
      [=](Device& on) { return merged_scores_trial(on, scored); }, evenly_within(list.product_error(kTrialHeadSize)));
  return list.finish();
}

std::vector<OpCase> conformer_cases(const Device& device) {
  if (!has_conformer_ops(device)) return {};
  CaseList list(rounding_of(device));
  constexpr int kChannels = 64;
  for (const Shape shape : {Shape{1, 8}, {16, 80}, {411, 21}}) {
    list.add(
        "subsample", fmt::format("{} x {}", shape.rows, shape.width),
        [=](Device& on) { return subsample_trial(on, shape, kChannels); },
        evenly_within(3 * product_error(Precision::float32, kChannels)));
  }
  // These have groups that are shorter than a kernel, that end within a slice, and that span several blocks.
  for (const std::vector<int>& groups : {std::vector{1}, {3, 70, 2, 64, 17}}) {
    const std::string name =
        fmt::format("{} rows in {} groups", std::reduce(groups.begin(), groups.end()), groups.size());
    list.add(
        "gated_convolution", name, [=](Device& on) { return gated_convolution_trial(on, groups, 128, 9); },
        evenly_within(4 * kFloatError));
    for (const int size : {64, 128}) {
      list.add(
          "relative_attention", fmt::format("{}, head size {}", name, size),
          [=](Device& on) { return relative_attention_trial(on, groups, 2, size); },
          evenly_within(list.attention_error(size + 70)));
    }
  }
  list.linear({13, 200, 70}, Epilogue::silu);
  return list.finish();
}

std::vector<OpCase> self_check_cases(const Device& device) {
  CaseList list(rounding_of(device));
  list.block();
  // Only short clips use frozen padding, so a fault in it would otherwise look like poor recognition.
  constexpr AttentionShape kPadded = {21, 21, 2, 100};
  has_merge_rows(device) ? list.merged_attention(kPadded) : list.attention_among_rows(kPadded);
  return list.finish();
}

std::vector<OpCase> short_encoder_cases(Rounding rounding) {
  CaseList list(rounding);
  list.conv1d({31, 80, 70}, 2);
  list.linear({75, 384, 384}, Epilogue::residual);
  list.attention_among_rows({200, 200, 2});
  return list.finish();
}

std::vector<OpCase> short_decoder_cases(Rounding rounding) {
  CaseList list(rounding);
  list.embed(4, 37, 64);
  list.linear({5, 1280, 384}, Epilogue::gelu);
  list.linear({5, 128, 1003}, Epilogue::logits);
  list.cross_attention({5, 587, 1, 1500});
  list.self_attention({5, 70, 2});
  list.attention_scores({7, 37, 3});
  return list.finish();
}

std::vector<OpCase> real_cases(Rounding rounding) {
  CaseList list(rounding);
  list.conv1d({200, 80, 768}, 1);
  list.conv1d({60, 128, 1280}, 1);
  list.conv1d({40, 1280, 1280}, 2);
  list.embed(5, 51865, 384);
  list.layer_norm(1500, 384);
  list.linear({1500, 384, 384}, Epilogue::residual);
  list.linear({100, 512, 2048}, Epilogue::gelu);
  list.linear({50, 3072, 768});
  list.linear({5, 1280, 5120}, Epilogue::gelu);
  list.linear({1, 384, 51865}, Epilogue::logits);
  list.attention_among_rows({1500, 1500, 1});
  list.cross_attention({5, 1500, 20});
  list.cross_attention({5, 587, 12, 1500});
  list.self_attention({5, 448, 6});
  list.attention_scores({200, 1500, 6});
  return list.finish();
}

}  // namespace fluister
