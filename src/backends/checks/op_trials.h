#pragma once

#include <string>
#include <vector>

#include "backends/checks/trial.h"

// A trial for each op. The operands are seeded, so they are the same on every device. The graphs have capacity for more
// rows than the runs use.
namespace fluister {

// The head size of every trial: the one that all devices support.
inline constexpr int kTrialHeadSize = kDefaultHeadSize;

struct ProductShape {
  int rows = 0;
  int depth = 0;
  int columns = 0;
};

// With `residual`, the number of columns must equal the depth.
enum class Epilogue { bias, gelu, residual, logits, silu };

// For the activations that change a result.
constexpr Activation activation_of(Epilogue epilogue) {
  if (epilogue == Epilogue::silu) return Activation::silu;
  return epilogue == Epilogue::gelu ? Activation::gelu : Activation::none;
}

Trial linear_trial(Device& device, ProductShape shape, Epilogue epilogue = Epilogue::bias);
Trial linear_trial(Device& device, std::vector<float> input, const Affine& weights,
                   Activation activation = Activation::none);

// `shape.depth` is the width of the input. With a stride of 2, positional embeddings are added.
Trial conv1d_trial(Device& device, ProductShape shape, int stride);

Trial layer_norm_trial(Device& device, int rows, int width, float mean = 0);
Trial embed_trial(Device& device, int rows, int vocabulary, int width);
Trial take_rows_trial(Device& device, int rows, int width);

// The caches of trials have two layers and use only the second, so that a device that confuses layers fails.
inline constexpr int kTrialLayer = 1;
std::unique_ptr<Cache> make_trial_cache(Device& device, CacheRole role, int heads, int slots);

// Stores `rows` as the keys. The values are different numbers that are derived from them.
Trial store_trial(Device& device, Cache& cache, std::vector<float> rows, std::vector<std::int32_t> slots = {});

// The caller must set the trial's `groups`.
Trial cache_attention_trial(Device& device, CacheRole role, int heads, std::vector<float> queries);

struct AttentionShape {
  int rows = 0;
  int slots = 0;
  int heads = 0;
  int padded_slots = 0;  // If not zero, frozen padding fills the slots up to this number.
};

// Self-attention without a cache, as in the encoder. There is one key for each row.
Trial attention_among_rows_trial(Device& device, AttentionShape shape);
Trial cross_attention_trial(Device& device, AttentionShape shape);
// Each row sees a different set of slots. Slots that no row sees hold values whose standard deviation is `hidden`.
Trial self_attention_trial(Device& device, AttentionShape shape, float hidden = 1e5f);
// The scores of the last head and of the first, with different queries for each.
Trial attention_scores_trial(Device& device, AttentionShape shape);

// Sequences of ops. These are needed because a device may pass results between ops in a packed form.
Trial block_trial(Device& device, Shape shape);
Trial two_layers_trial(Device& device, int rows);
Trial attention_and_layer_trial(Device& device, int rows);
// A decoder's attention for more windows than a GPU handles in one dispatch. Each window has a different number of rows
// and of slots.
Trial six_windows_trial(Device& device);

// Short descriptions of shapes, for printed tables.
std::string describe(ProductShape shape, Epilogue epilogue);
std::string describe(ProductShape shape, int stride);
std::string describe(const char* kind, AttentionShape shape);

}  // namespace fluister
