#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "base/overloaded.h"
#include "graph/constants.h"
#include "graph/tensor.h"

// The ops that models are written in. Every value is a matrix of floats with one row for each frame or token, but each
// device chooses its own layout and precision for it. The reference device defines what each op computes.
namespace fluister {

// The result of the node with this index.
enum class Value : int {};

struct Affine {
  TensorPointer weight;
  TensorPointer bias;
};

// The input rows of the run.
struct Input {};

// A convolution with a kernel size of 3 and one row of zero padding at each end. It is followed by the bias, GELU and,
// if `positions` is set, the addition of each row's positional embedding.
struct Conv1d {
  Value input;
  TensorPointer weight;
  TensorPointer bias;
  int stride = 1;
  TensorPointer positions;
};

// For each token of the run, the token's embedding plus its positional embedding.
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
  silu,    // Only on a device that has the Conformer's ops, which are at the end of this file.
  logits,  // Like `none`, but tells a quantizing device that each row's largest results need the most precision.
};

// activation(input * weight^T + bias) + residual. The bias may be missing.
struct Linear {
  Value input;
  TensorPointer weight;
  TensorPointer bias;
  Activation activation = Activation::none;
  std::optional<Value> residual;
  bool needs_floats = false;  // Tells a quantizing device that this layer is too sensitive for int8.
};

enum class CacheRole {
  self,   // Self-attention: a pool of slots that are written a few at a time. A mask says which ones each row sees.
  cross,  // Cross-attention: all slots are written at once, and every row sees all of them.
};

struct CacheLayer {
  CacheRole role;
  int layer = 0;
};

struct KeysAndValues {
  Value keys;
  Value values;
};

// Multi-head scaled dot-product attention. If `source` is a pair of values, every query attends to all their rows. If
// it is a cache layer, each group of rows attends to its own KV cache.
struct Attention {
  Value queries;
  std::variant<KeysAndValues, CacheLayer> source;
  // The layer of Run::padding to use, if the run has frozen padding. If `source` has n keys, the queries also attend to
  // the padding's slots from n on. Not allowed with a self-attention cache.
  std::optional<int> padding_layer;
  int head_size = kDefaultHeadSize;
};

// Writes the keys and values of each group of rows into that group's KV cache. It has no result.
struct Store {
  KeysAndValues source;
  CacheLayer target;
  int head_size = kDefaultHeadSize;
};

// Gathers the rows that Run::taken lists.
struct TakeRows {
  Value input;
};

// The attention scores (before the softmax) of selected heads with each group's cross-attention cache: the dot products
// of queries and keys, times 1 / sqrt(head_size). A row of the result is [heads][slots]. Scores past the stored slots
// are finite but meaningless.
struct AttentionScores {
  struct Head {
    Value queries;  // The queries of all heads of the layer.
    int layer;
    int index;
  };
  std::vector<Head> heads;
  int slots;  // The capacity of each cache.
  int head_size = kDefaultHeadSize;
};

// Replaces similar neighbouring rows by their mean, so that a device can compute them as one row from here on. The
// number of rows does not change.
//
// A span is a run of equal rows. Neighbouring spans are joined in pairs, the cheapest pair first, and each span is
// joined at most once. Joining spans of a and b rows costs a * b / (a + b) times the mean squared difference of their
// rows. That difference is measured after a layer norm without gain or bias, in units of each channel's standard
// deviation. The deviation is estimated from every kSampleStep-th span.
//
// Later nodes must not read a value from before this op, and must give equal results for equal rows. Not every device
// has this op: see has_merge_rows().
struct MergeRows {
  static constexpr int kSampleStep = 8;
  static constexpr float kMinVariance = 1e-6f;

  Value input;
  float highest_cost = 0;  // With 0 nothing is joined, and the op only tells the device to look for spans in its input.
};

// The next three ops are those of a Conformer. Not every device has them: see has_conformer_ops().

// Treats its input as an image with one channel, and halves its height and width with each of several convolutions.
// Each has a kernel of 3 x 3, a stride of 2 and one element of zero padding, and is followed by ReLU. All but the first
// are depthwise separable. A row of the result is [channels][remaining columns].
struct Subsample {
  static constexpr int kTaps = 9;  // Their order is [row][column].

  struct Separable {
    Affine depthwise;  // The weight is one row of [kTaps][channels].
    Affine pointwise;
  };

  Value input;
  Affine first;  // The weight is [channels][kTaps].
  std::vector<Separable> others;

  int channels() const { return first.weight->rows(); }
  // The number of rows or columns that remain of `length`.
  int reduced(int length) const { return ((length - 1) >> (others.size() + 1)) + 1; }
};

// silu(depthwise convolution of (input * sigmoid(gates)) + bias), along the rows of each group of the run. The kernel
// is centred, and each group is padded with zeros.
struct GatedConvolution {
  Value input;
  Value gates;
  Affine weights;  // The weight is one row of [taps][channels].

  int taps() const { return weights.weight->columns() / weights.bias->columns(); }
};

// Multi-head self-attention with relative positions, within each group of the run. The score of query i for key j is
//
//   (query . key + query . positions.weight[p] + positions.bias[p]) / sqrt(head_size)
//
// where p is position_of(head, i, j). A group has at most `max_rows` rows.
struct RelativeAttention {
  Value queries;
  KeysAndValues source;
  Affine positions;  // The weight is [heads * distances()][head_size].
  int max_rows;

  int head_size() const { return positions.weight->columns(); }
  int distances() const { return 2 * max_rows - 1; }
  int position_of(int head, int query, int key) const { return head * distances() + max_rows - 1 - query + key; }
};

// The remaining ops serve the small networks that always run on the host, in float32: VAD and diarization. Only cpu and
// reference have them: see has_host_ops(). They treat all rows of a run as one sequence.

// An activation of the form max(x, slope * x).
struct Rectifier {
  float slope = 1;

  float operator()(float x) const { return x > slope * x ? x : slope * x; }
};
inline constexpr Rectifier kIdentity = {1};
inline constexpr Rectifier kRelu = {0};
inline constexpr Rectifier kLeakyRelu = {0.01f};
inline constexpr Rectifier kAbsolute = {-1};

// How a kernel moves along one axis. The padding is zeros, and is added at both ends.
struct KernelAxis {
  int taps = 1;
  int stride = 1;
  int padding = 0;
  int dilation = 1;

  int outputs(int inputs) const { return (inputs + 2 * padding - dilation * (taps - 1) + stride - 1) / stride; }
  // The input that one tap of an output reads. It is out of range in the padding.
  int source(int output, int tap) const { return output * stride + tap * dilation - padding; }
};

// activation(convolution + bias + residual), on an image whose rows are [columns][channels]. With one column it is a
// 1-D convolution, and with one tap as well a linear layer.
struct Conv2d {
  Value input;
  Affine weights;  // The weight is [outputs][row taps][column taps][channels].
  KernelAxis rows;
  KernelAxis columns;  // Its dilation must be 1.
  Rectifier activation;
  std::optional<Value> residual;

  int channels() const { return weights.weight->columns() / (rows.taps * columns.taps); }
};

// A layer of a DenseNet: activation(linear(relu(x * gain + bias))), where x is the concatenation of all inputs.
struct DenseLayer {
  std::vector<Value> inputs;
  Affine norm;
  Affine weights;
  Rectifier activation;
};

// The maximum of each `pool` rows, then an instance norm, then the activation. Rows that fill no pool are left out.
struct PooledNorm {
  Value input;
  int pool;
  Affine norm;
  Rectifier activation;
};

// CAM++'s context-aware mask: input * sigmoid(expand(relu(reduce(mean)))). The rows are cut into segments of
// `segment_rows`, and a row's `mean` is the mean of all rows of `context` plus the mean of its own segment.
struct ContextGate {
  Value input;
  Value context;
  int segment_rows;
  Affine reduce;
  Affine expand;
};

// One LSTM layer along the rows. A second direction runs from the last row to the first, and a row of the result is
// [directions][units]. The state starts as zeros, unless the run has one: see Run::state.
struct Lstm {
  // The gates are in the order input, forget, candidate, output.
  struct Direction {
    Affine input;
    TensorPointer recurrent;  // [4 * units][units]
  };

  Value input;
  std::vector<Direction> directions;

  int units() const { return directions.front().recurrent->columns(); }
};

using Op =
    std::variant<Input, Conv1d, Embed, LayerNorm, Linear, Attention, Store, TakeRows, AttentionScores, MergeRows,
                 Subsample, GatedConvolution, RelativeAttention, Conv2d, DenseLayer, PooledNorm, ContextGate, Lstm>;

template <typename Type>
concept ConformerOp = OneOf<Type, Subsample, GatedConvolution, RelativeAttention>;

template <typename Type>
concept HostOp = OneOf<Type, Conv2d, DenseLayer, PooledNorm, ContextGate, Lstm>;

template <typename Type>
concept ConformerOrHostOp = ConformerOp<Type> || HostOp<Type>;

}  // namespace fluister
