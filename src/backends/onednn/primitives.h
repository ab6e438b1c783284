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

// A strided batch of float32 matrices in device memory.
struct Stack {
  using Three = std::array<int, 3>;

  const float* data;
  Three size;
  Three strides;

  static Stack dense(const float* data, Three size) { return {data, size, {size[1] * size[2], size[2], 1}}; }
};

dnnl::memory::desc layout_of(const Stack& stack);

struct ConvolutionShape {
  Type type;  // The type of the input.
  int rows;   // The rows of the input.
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
  dnnl::primitive primitive_;  // Compiled at the first run.
  std::unordered_map<int, dnnl::memory> memory_;
};

// The oneDNN primitives that the ops are made of. Each is created once for its shape and then cached. All addresses are
// in device memory. Operands are dense rows, unless they are given as a Stack.
class Primitives {
 public:
  explicit Primitives(Engine& engine) : engine_(engine), scratchpad_(engine) {}

  Engine& engine() { return engine_; }

  // The primitive takes a bias.
  Kernel& convolution(const ConvolutionShape& shape);
  // Converts between layouts. It is meant for one-time conversions, so its primitive is not cached.
  void reorder(const dnnl::memory::desc& from_layout, const void* from, const dnnl::memory::desc& to_layout, void* to);

  void multiply(const Stack& first, const Stack& second, const Stack& product);
  // Returns a matmul like that of multiply(), whose second operand is in the layout that the kernel prefers.
  Kernel& multiplication(const Stack& first, const Stack& product);
  void copy(const Stack& from, const Stack& to);
  // Like copy(), for any number of rows. It copies in powers of two, so that a few primitives are enough.
  void copy_rows(Stack from, Stack to);
  void narrow(const float* values, int count, Type type, void* out);

  void normalize(const float* rows, int count, int width, const float* gain, const float* bias, float* out);
  void softmax(float* rows, int count, int width);
  void scale_for_scores(const float* queries, int count, float* out);
  // Adds the `size` values of `added` to each of `count` consecutive runs. Then applies GELU and adds the residual, if
  // those are requested.
  void add(float* runs, int count, int size, const float* added, bool gelu = false, const float* residual = nullptr);

  // quantize() represents a value as `scale * (byte - kByteOffset)`. Its `scratch` must be as large as the rows.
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
  using Key = std::array<int, 14>;  // The Kind, followed by every parameter of the primitive.

  template <typename Describe>
  Kernel& cached(const Key& key, const Describe& make_description);

  Engine& engine_;
  DeviceScratch scratchpad_;
  std::map<Key, Kernel> kernels_;
};

}  // namespace fluister::onednn
