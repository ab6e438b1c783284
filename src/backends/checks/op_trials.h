#pragma once

#include <string>
#include <vector>

#include "backends/checks/trial.h"

// Each op with seeded operands, which are the same on every device. Graphs have room for more rows than are live.
namespace fluister {

// The head size of every trial: the one that all devices support.
inline constexpr int kTrialHeadSize = kDefaultHeadSize;

struct ProductShape {
  int rows = 0;
  int depth = 0;
  int columns = 0;
};

// A residual needs as many columns as the depth.
enum class Epilogue { bias, gelu, residual, logits };

Trial linear_trial(Device& device, ProductShape shape, Epilogue epilogue = Epilogue::bias);
Trial linear_trial(Device& device, std::vector<float> input, const Affine& weights,
                   Activation activation = Activation::none);

// `shape.depth` is the width of the input. At stride 2 positions are added.
Trial conv1d_trial(Device& device, ProductShape shape, int stride);

Trial layer_norm_trial(Device& device, int rows, int width, float mean = 0);
Trial embed_trial(Device& device, int rows, int vocabulary, int width);
Trial take_rows_trial(Device& device, int rows, int width);

// Caches have two layers and only the second is used, so that a mix-up of layers shows.
inline constexpr int kTrialLayer = 1;
std::unique_ptr<Cache> make_trial_cache(Device& device, CacheRole role, int heads, int slots);

// `rows` become the keys, and other numbers that follow from them the values.
Trial store_trial(Device& device, Cache& cache, std::vector<float> rows, std::vector<std::int32_t> slots = {});

// The caller adds the groups.
Trial cache_attention_trial(Device& device, CacheRole role, int heads, std::vector<float> queries);

struct AttentionShape {
  int rows = 0;
  int slots = 0;
  int heads = 0;
  int padded_slots = 0;  // If not zero, padding fills the slots up to this.
};

// There are as many slots as rows.
Trial attention_among_rows_trial(Device& device, AttentionShape shape);
Trial cross_attention_trial(Device& device, AttentionShape shape);
// Each row sees other slots. Those that none sees hold values of the deviation `hidden`.
Trial self_attention_trial(Device& device, AttentionShape shape, float hidden = 1e5f);
// Of the last head and the first, with other queries for each.
Trial attention_scores_trial(Device& device, AttentionShape shape);

// Ops in a row, since a device may hand results on in a form of its own.
Trial block_trial(Device& device, Shape shape);
Trial two_layers_trial(Device& device, int rows);
Trial attention_and_layer_trial(Device& device, int rows);
// A decoder's attention, for more windows than a GPU takes at once. Each has its own number of rows and of slots.
Trial six_windows_trial(Device& device);

// For a table.
std::string describe(ProductShape shape, Epilogue epilogue);
std::string describe(ProductShape shape, int stride);
std::string describe(const char* kind, AttentionShape shape);

}  // namespace fluister
