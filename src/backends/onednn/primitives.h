#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <unordered_map>
#include <utility>

#include "backends/onednn/engine.h"

namespace fluister::onednn {

using Type = dnnl::memory::data_type;

// The only head size that this device's attention and KV caches have.
inline constexpr int kHeadSize = 64;

// A stack of matrices of floats in device memory.
struct Stack {
  using Three = std::array<int, 3>;

  const float* data;
  Three size;
  Three strides;

  static Stack dense(const float* data, Three size) { return {data, size, {size[1] * size[2], size[2], 1}}; }
};

dnnl::memory::desc layout_of(const Stack& stack);

struct ConvolutionShape {
  Type type;  // Of the input.
  int rows;   // Likewise.
  int depth;
  int columns;
  int taps = 1;
  int stride = 1;
  bool gelu = false;

  Type weight_type() const { return type == Type::u8 ? Type::s8 : type; }
};

// A primitive, and a memory object for each of its arguments.
class Kernel {
 public:
  using Arguments = std::initializer_list<std::pair<int, const void*>>;

  Kernel(const dnnl::primitive_desc_base& description, Engine& engine, DeviceScratch& scratchpad);

  dnnl::memory::desc layout_of(int argument) const;
  const char* name() const { return description_.impl_info_str(); }

  // Null arguments are left out.
  void run(Arguments arguments);

 private:
  void bind(int argument, const void* address);

  dnnl::primitive_desc_base description_;
  Engine& engine_;
  DeviceScratch& scratchpad_;
  std::size_t scratchpad_bytes_;
  dnnl::primitive primitive_;  // Compiled by the first run.
  std::unordered_map<int, dnnl::memory> memory_;
};

// What the ops are made of. Each primitive is made once for its shape, and addresses are in device memory.
// Unless they come as a Stack, operands are dense rows.
class Primitives {
 public:
  explicit Primitives(Engine& engine) : engine_(engine), scratchpad_(engine) {}

  Engine& engine() { return engine_; }

  // It takes a bias.
  Kernel& convolution(const ConvolutionShape& shape);
  // For what is done once and used often. It is not kept.
  void reorder(const dnnl::memory::desc& from_layout, const void* from, const dnnl::memory::desc& to_layout, void* to);

  void multiply(const Stack& first, const Stack& second, const Stack& product);
  // Like that, for a second factor in the layout that the kernel chooses.
  Kernel& multiplication(const Stack& first, const Stack& product);
  void copy(const Stack& from, const Stack& to);
  // For any number of rows: it goes by powers of two, so that few primitives serve all.
  void copy_rows(Stack from, Stack to);
  void narrow(const float* values, int count, Type type, void* out);

  void normalize(const float* rows, int count, int width, const float* gain, const float* bias, float* out);
  void softmax(float* rows, int count, int width);
  void scale_for_scores(const float* queries, int count, float* out);
  // Adds the same `size` values to each of `count` runs of them. Then comes GELU, and then the residual, if any.
  void add(float* runs, int count, int size, const float* added, bool gelu = false, const float* residual = nullptr);

  // A row is about `scale * (byte - kByteOffset)`. `scratch` is as large as the rows.
  static constexpr int kByteOffset = 128;
  void quantize(const float* rows, int count, int width, float* scratch, float* scales, std::uint8_t* bytes);
  void scale(float* sums, int count, int width, const float* row_scales, const float* column_scales);

 private:
  enum Kind {
    kConvolution,
    kMultiply,
    kMultiplyReordered,
    kCopy,
    kNarrow,
    kNormalize,
    kSoftmax,
    kScaleForScores,
    kAdd,
    kMagnitudes,
    kRowScales,
    kRound,
    kScaleRows,
    kScaleColumns
  };
  using Key = std::array<int, 14>;  // The kind, and all else that a primitive depends on.

  template <typename Describe>
  Kernel& cached(const Key& key, const Describe& make_description);

  Engine& engine_;
  DeviceScratch scratchpad_;
  std::map<Key, Kernel> kernels_;
};

}  // namespace fluister::onednn
