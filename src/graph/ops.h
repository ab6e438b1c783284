#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "graph/constants.h"
#include "graph/tensor.h"

// The ops that Whisper is written in. Every value is a matrix of floats, a row for each frame or token; its layout and
// precision belong to the device. The reference device defines what each op computes.
namespace fluister {

// The result of the node with this index.
enum class Value : int {};

// The rows that a run is given.
struct Input {};

// Three taps with a row of zeros at each end, then bias, GELU and, if there is a table, the row's position.
struct Conv1d {
  Value input;
  TensorPointer weight;
  TensorPointer bias;
  int stride = 1;
  TensorPointer positions;
};

// For each of the run's tokens, its row plus that of its position.
struct Embed {
  TensorPointer tokens;
  TensorPointer positions;
};

struct LayerNorm {
  Value input;
  TensorPointer gain;
  TensorPointer bias;
};

enum class Activation {
  none,
  gelu,
  logits,  // Like `none`, but tells a device that rounds that each row's largest results matter most.
};

// activation(input * weight^T + bias) + residual. The bias may be missing.
struct Linear {
  Value input;
  TensorPointer weight;
  TensorPointer bias;
  Activation activation = Activation::none;
  std::optional<Value> residual;
};

enum class CacheRole {
  self,   // A pool of slots that are stored a few at a time, and seen through a mask.
  cross,  // Stored all at once, and seen whole.
};

struct CacheLayer {
  CacheRole role;
  int layer = 0;
};

struct KeysAndValues {
  Value keys;
  Value values;
};

// Heads of kHeadSize. Rows attend to all rows of two values, or each group of rows to its own cache.
struct Attention {
  Value queries;
  std::variant<KeysAndValues, CacheLayer> source;
  // If the run has padding: the layer of it whose later slots follow the last of `source`. Not for a self cache.
  std::optional<int> padding_layer;
  int head_size = kDefaultHeadSize;
};

// Writes each group's rows into its cache. It has no result.
struct Store {
  KeysAndValues source;
  CacheLayer target;
  int head_size = kDefaultHeadSize;
};

// The rows that the run asks for.
struct TakeRows {
  Value input;
};

// Query-key products, times 1 / sqrt(kHeadSize), of some heads with each group's cross cache. A row of the result is
// [heads][slots]. Past the stored slots it holds finite numbers without meaning.
struct AttentionScores {
  struct Head {
    Value queries;  // Of all heads of its layer.
    int layer;
    int index;
  };
  std::vector<Head> heads;
  int slots;  // Of each cache.
  int head_size = kDefaultHeadSize;
};

// Gives neighbours that are alike their mean, so that a device can compute them as one row from here on.
//
// Equal neighbours are one span. Pairs of spans are joined, the cheapest first and each span once. Joining spans of a
// and b rows costs a * b / (a + b) times the mean square of their difference. That is taken after a norm without gain
// or bias, and in units of each channel's deviation over every kSampleStep-th span.
//
// Later nodes may read no earlier value, and must treat equal rows alike. Only the reference device has it, and one
// that merges_rows().
struct MergeRows {
  static constexpr int kSampleStep = 8;
  static constexpr float kMinVariance = 1e-6f;

  Value input;
  float highest_cost = 0;  // With 0 it only tells that the input has spans.
};

using Op =
    std::variant<Input, Conv1d, Embed, LayerNorm, Linear, Attention, Store, TakeRows, AttentionScores, MergeRows>;

}  // namespace fluister
