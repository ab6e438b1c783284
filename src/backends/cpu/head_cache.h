#pragma once

#include <limits>
#include <memory>
#include <numbers>
#include <span>

#include "backends/cpu/frame_spans.h"
#include "backends/cpu/workers.h"
#include "graph/run.h"

namespace fluister::cpu {

// The score of a masked slot.
inline constexpr float kHidden = -std::numeric_limits<float>::infinity();

inline constexpr float kScoreScale = 0.125f;  // 1 / sqrt(kHeadSize)
// Turns the dot product of a query and a key into a base-2 exponent for the softmax.
inline constexpr float kScoreFactor = kScoreScale * std::numbers::log2e_v<float>;

struct HeadId {
  int layer;
  int head;
};

class HeadCache;

// Which slots one head attends to: a mask over its own cache, and the frozen padding that follows it.
struct AttentionScope {
  std::span<const std::uint8_t> visible;  // [rows][slots] for self-attention, and empty for cross-attention.
  // A cache of the same class. Its slots are used from the index at which the cache's own slots end.
  const HeadCache* padding = nullptr;
  HeadId padding_head = {};
};

// The rows to store in one head. `keys` and `values` point to that head's first column.
struct HeadRows {
  Rows keys;
  Rows values;
  int count;
  std::span<const std::int32_t> slots;  // Empty for a cross-attention cache, whose contents are replaced.
  const FrameSpans* spans = nullptr;    // Set if the rows are merged. Only the int8 cache supports that.
};

// A KV cache whose layout suits attention one head at a time. Threads may store different heads at the same time.
class HeadCache : public Cache {
 public:
  using Cache::Cache;

  virtual void store(HeadId id, const HeadRows& rows, Scratch& scratch) = 0;

  virtual void attend(HeadId id, Rows queries, int rows, const AttentionScope& scope, Rows out,
                      Scratch& scratch) const = 0;

  // Writes each row's scaled dot product with the key of each stored frame. Returns the number of those frames.
  virtual int write_scores(HeadId id, Rows queries, int rows, Rows out, Scratch& scratch) const = 0;

 protected:
  std::size_t head_count() const { return static_cast<std::size_t>(shape().layers) * shape().heads; }
  std::size_t index_of(HeadId id) const { return static_cast<std::size_t>(id.layer) * shape().heads + id.head; }
};

// At int8 precision this cache holds float16, if the CPU converts that quickly. Otherwise it holds float32.
std::unique_ptr<HeadCache> make_float_cache(const CacheShape& shape, const Workers& workers);

// Only for cross-attention.
std::unique_ptr<HeadCache> make_int8_cache(const CacheShape& shape, const Kernels& kernels);
std::unique_ptr<const HeadCache> view_int8_cache(const CacheShape& shape, const Kernels& kernels,
                                                 std::span<const std::byte> image);

inline bool is_int8_cache(CacheRole role, const Workers& workers) {
  return role == CacheRole::cross && workers.precision == Precision::int8;
}

inline std::unique_ptr<HeadCache> make_head_cache(const CacheShape& shape, const Workers& workers) {
  return is_int8_cache(shape.role, workers) ? make_int8_cache(shape, workers.kernels)
                                            : make_float_cache(shape, workers);
}

}  // namespace fluister::cpu
