#include "backends/checks/op_trials.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "backends/checks/sampler.h"
#include "base/half.h"
#include "base/memory.h"

namespace fluister {
namespace {

constexpr int kSpareRows = 2;

Trial with_input(Trial trial, std::vector<float> input) {
  trial.input = std::move(input);
  return trial;
}

// Like real embeddings, these are exact in float16 and have a large common mean.
TensorPointer sample_embedding(Sampler& sample, int tokens, int width) {
  std::vector<float> values = sample.values(tokens * width, 0.3f);
  for (float& value : values) value = to_float(to_half(value + 2));
  return make_tensor("embedding", tokens, width, std::move(values));
}

// The padding's mean differs from the window's. A device that subtracts the mean from its keys must correct for that.
std::unique_ptr<Cache> sample_padding(Device& device, Sampler& sample, const AttentionShape& shape) {
  if (shape.padded_slots == 0) return nullptr;
  const int width = shape.heads * kTrialHeadSize;
  const std::vector<float> shift = sample.values(width, 0.5f);
  std::vector<float> rows = sample.values(shape.padded_slots * width);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] += shift[i % width];
  auto padding = make_trial_cache(device, CacheRole::cross, shape.heads, shape.padded_slots);
  store_trial(device, *padding, std::move(rows)).run();
  return padding;
}

}  // namespace

Trial linear_trial(Device& device, ProductShape shape, Epilogue epilogue) {
  const auto [rows, depth, columns] = shape;
  Sampler sample;
  std::vector<float> input = sample.values(rows * depth);
  if (epilogue == Epilogue::logits) {
    return linear_trial(device, std::move(input), {sample_embedding(sample, columns, depth)}, Activation::logits);
  }
  GraphBuilder g;
  const Value x = g.input({rows + kSpareRows, depth});
  g.linear(x, sample.affine(columns, depth),
           {.activation = activation_of(epilogue),
            .residual = epilogue == Epilogue::residual ? std::optional(x) : std::nullopt});
  return with_input({device, g.finish(), rows}, std::move(input));
}

Trial linear_trial(Device& device, std::vector<float> input, const Affine& weights, Activation activation) {
  const int depth = weights.weight->columns();
  const int rows = static_cast<int>(input.size()) / depth;
  GraphBuilder g;
  g.linear(g.input({rows + kSpareRows, depth}), weights, {.activation = activation});
  return with_input({device, g.finish(), rows}, std::move(input));
}

Trial conv1d_trial(Device& device, ProductShape shape, int stride) {
  const auto [rows, width, columns] = shape;
  Sampler sample;
  const TensorPointer positions =
      stride == 2 ? sample.tensor(divide_up(rows + kSpareRows, stride), columns, 0.1f) : nullptr;
  GraphBuilder g;
  g.conv1d(g.input({rows + kSpareRows, width}), sample.affine(columns, kConvolutionTaps * width), {stride, positions});
  return with_input({device, g.finish(), divide_up(rows, stride)}, sample.values(rows * width));
}

Trial layer_norm_trial(Device& device, int rows, int width, float mean) {
  Sampler sample;
  std::vector<float> input = sample.values(rows * width);
  for (float& value : input) value += mean;
  GraphBuilder g;
  g.layer_norm(g.input({rows + kSpareRows, width}), sample.norm(width));
  return with_input({device, g.finish(), rows}, std::move(input));
}

Trial embed_trial(Device& device, int rows, int vocabulary, int width) {
  Sampler sample;
  GraphBuilder g;
  g.embed(rows + kSpareRows, {sample.tensor(vocabulary, width), sample.tensor(rows + kSpareRows, width)});
  Trial trial(device, g.finish(), rows);
  for (int row = 0; row < rows; ++row) {
    trial.tokens.push_back((vocabulary - 1) * row / (rows - 1));
    trial.positions.push_back(3 * row % (rows + kSpareRows));
  }
  return trial;
}

Trial take_rows_trial(Device& device, int rows, int width) {
  GraphBuilder g;
  g.take_rows(g.input({rows + kSpareRows, width}));
  Trial trial = with_input({device, g.finish(), 4}, Sampler().values(rows * width));
  trial.taken = {rows - 1, 0, rows / 2, rows - 1};
  return trial;
}

std::unique_ptr<Cache> make_trial_cache(Device& device, CacheRole role, int heads, int slots) {
  return device.make_cache({role, kTrialLayer + 1, heads, slots});
}

Trial store_trial(Device& device, Cache& cache, std::vector<float> rows, std::vector<std::int32_t> slots) {
  const int width = cache.shape().heads * kTrialHeadSize;
  const int count = static_cast<int>(rows.size()) / width;
  const auto constant = [&](float value) { return make_tensor("constant", 1, width, std::vector(width, value)); };
  GraphBuilder g;
  const Value keys = g.input({count, width});
  // The values must differ from the keys without going through a quantized op, so they come from a layer norm.
  g.store({{keys, g.layer_norm(keys, {constant(-0.5f), constant(0.05f)})}, {cache.shape().role, kTrialLayer}});
  Trial trial = with_input({device, g.finish(), 0}, std::move(rows));
  trial.slots = std::move(slots);
  trial.groups = {{count, &cache, &cache}};
  return trial;
}

Trial cache_attention_trial(Device& device, CacheRole role, int heads, std::vector<float> queries) {
  const int rows = static_cast<int>(queries.size()) / (heads * kTrialHeadSize);
  GraphBuilder g;
  g.attention({g.input({rows + kSpareRows, heads * kTrialHeadSize}), CacheLayer{role, kTrialLayer},
               role == CacheRole::cross ? std::optional(kTrialLayer) : std::nullopt});
  return with_input({device, g.finish(), rows}, std::move(queries));
}

Trial attention_among_rows_trial(Device& device, AttentionShape shape) {
  const int width = shape.heads * kTrialHeadSize;
  Sampler sample;
  GraphBuilder g;
  const Value x = g.input({shape.padded_slots > 0 ? shape.padded_slots : shape.rows + kSpareRows, width});
  const Value queries = g.layer_norm(x, sample.norm(width));
  g.attention({queries, KeysAndValues{x, g.layer_norm(x, sample.norm(width))}, kTrialLayer});
  Trial trial = with_input({device, g.finish(), shape.rows}, sample.values(shape.rows * width));
  trial.padding = sample_padding(device, sample, shape);
  return trial;
}

Trial cross_attention_trial(Device& device, AttentionShape shape) {
  const int width = shape.heads * kTrialHeadSize;
  const int capacity = std::max(shape.slots, shape.padded_slots);
  Sampler sample;
  auto cache = make_trial_cache(device, CacheRole::cross, shape.heads, capacity);
  store_trial(device, *cache, sample.values(capacity * width)).run();  // The next store must replace these.
  store_trial(device, *cache, sample.values(shape.slots * width)).run();
  auto padding = sample_padding(device, sample, shape);
  Trial trial = cache_attention_trial(device, CacheRole::cross, shape.heads, sample.values(shape.rows * width));
  trial.groups = {{.rows = shape.rows, .cross = cache.get()}};
  trial.caches.push_back(std::move(cache));
  trial.padding = std::move(padding);
  return trial;
}

Trial self_attention_trial(Device& device, AttentionShape shape, float hidden) {
  const int width = shape.heads * kTrialHeadSize;
  const auto hidden_from_all = [&](int slot) { return slot >= shape.slots / 7 && slot < shape.slots / 3; };
  Sampler sample;
  Trial trial = cache_attention_trial(device, CacheRole::self, shape.heads, sample.values(shape.rows * width));
  Cache& cache = *trial.caches.emplace_back(make_trial_cache(device, CacheRole::self, shape.heads, shape.slots + 40));

  std::vector<std::int32_t> slots(shape.slots);
  std::iota(slots.rbegin(), slots.rend(), 0);
  store_trial(device, cache, sample.values(3 * width), {2, 0, 1}).run();  // Overwritten, like a dropped beam's slots.
  std::vector<float> stored = sample.values(shape.slots * width);
  for (std::size_t i = 0; i < stored.size(); ++i) stored[i] *= hidden_from_all(slots[i / width]) ? hidden : 1;
  store_trial(device, cache, std::move(stored), std::move(slots)).run();

  for (int row = 0; row < shape.rows; ++row) {
    for (int slot = 0; slot < shape.slots; ++slot) {
      trial.visible.push_back(!hidden_from_all(slot) && slot % (row + 2) != 1 ? 1 : 0);
    }
  }
  trial.groups = {{.rows = shape.rows, .self = &cache, .visible = trial.visible}};
  return trial;
}

Trial attention_scores_trial(Device& device, AttentionShape shape) {
  const int width = shape.heads * kTrialHeadSize;
  Sampler sample;
  GraphBuilder g;
  const Value x = g.input({shape.rows + kSpareRows, width});
  g.attention_scores(
      {{{x, kTrialLayer, shape.heads - 1}, {g.layer_norm(x, sample.norm(width)), kTrialLayer, 0}}, shape.slots});
  Trial trial = with_input({device, g.finish(), shape.rows}, sample.values(shape.rows * width));
  // These keys have a mean that is far from zero.
  trial.caches.push_back(sample_padding(device, sample, {.heads = shape.heads, .padded_slots = shape.slots}));
  trial.groups = {{.rows = shape.rows, .cross = trial.caches.front().get()}};
  return trial;
}

Trial block_trial(Device& device, Shape shape) {
  Sampler sample;
  GraphBuilder g;
  const Value normed = g.layer_norm(g.input(shape), sample.norm(shape.width));
  const auto projection = [&] { return g.linear(normed, sample.affine(shape.width, shape.width)); };
  const Value context = g.attention({projection(), KeysAndValues{projection(), projection()}});
  g.linear(context, sample.affine(shape.width, shape.width), {.activation = Activation::gelu});
  return with_input({device, g.finish(), shape.rows}, sample.values(shape.rows * shape.width));
}

Trial two_layers_trial(Device& device, int rows) {
  Sampler sample;
  GraphBuilder g;
  const Value x = g.input({rows, 128});
  const Value hidden =
      g.linear(g.layer_norm(x, sample.norm(128)), sample.affine(200, 128), {.activation = Activation::gelu});
  g.linear(hidden, sample.affine(100, 200));
  Trial trial(device, g.finish(), rows);
  trial.input = sample.values(rows * 128);
  return trial;
}

Trial six_windows_trial(Device& device) {
  constexpr std::array kRows = {3, 1, 7, 5, 2, 6};
  constexpr int kAllRows = 24;
  constexpr int kSlots = 8;
  constexpr int kWidth = 2 * kTrialHeadSize;
  constexpr CacheLayer kHistory = {CacheRole::self, kTrialLayer};
  Sampler sample;
  GraphBuilder g;
  const Value x = g.input({kAllRows, kWidth});
  g.store({{x, g.layer_norm(x, sample.norm(kWidth))}, kHistory});
  const Value queries = g.attention({g.layer_norm(x, sample.norm(kWidth)), kHistory});
  g.linear(g.attention({queries, CacheLayer{CacheRole::cross, kTrialLayer}}), sample.affine(kTrialHeadSize, kWidth));
  Trial trial(device, g.finish(), kAllRows);
  trial.input = sample.values(kAllRows * kWidth);
  trial.visible.resize(kAllRows * kSlots);
  for (const int rows : kRows) {
    Cache* self = trial.caches.emplace_back(make_trial_cache(device, CacheRole::self, 2, kSlots)).get();
    Cache* cross = trial.caches.emplace_back(make_trial_cache(device, CacheRole::cross, 2, kSlots)).get();
    store_trial(device, *cross, sample.values((kSlots - rows) * kWidth)).run();
    const std::span visible = std::span(trial.visible).subspan(trial.slots.size() * kSlots, rows * kSlots);
    // The first slot is never stored.
    for (int row = 0; row < rows; ++row) {
      trial.slots.push_back(row + 1);
      std::fill_n(&visible[row * kSlots + 1], row + 1, 1);
    }
    trial.groups.push_back({rows, self, cross, visible});
  }
  return trial;
}

Trial attention_and_layer_trial(Device& device, int rows) {
  Sampler sample;
  GraphBuilder g;
  const Value x = g.input({rows, kTrialHeadSize});
  g.linear(g.attention({g.layer_norm(x, sample.norm(kTrialHeadSize)), KeysAndValues{x, x}}),
           sample.affine(20, kTrialHeadSize));
  return with_input({device, g.finish(), rows}, sample.values(rows * kTrialHeadSize));
}

std::string describe(ProductShape shape, Epilogue epilogue) {
  constexpr std::array kSuffixes = {"", ", GELU", ", residual", ", logits", ", SiLU"};
  return fmt::format("{} x {} x {}{}", shape.rows, shape.depth, shape.columns, kSuffixes[static_cast<int>(epilogue)]);
}

std::string describe(ProductShape shape, int stride) {
  return fmt::format("{}, stride {}", describe(shape, Epilogue::bias), stride);
}

std::string describe(const char* kind, AttentionShape shape) {
  const std::string padding = shape.padded_slots > 0 ? fmt::format(" of {}", shape.padded_slots) : "";
  return fmt::format("{}, {} x {}{}, {} head{}", kind, shape.rows, shape.slots, padding, shape.heads,
                     shape.heads == 1 ? "" : "s");
}

}  // namespace fluister
