#pragma once

#include <limits>
#include <memory>
#include <numbers>
#include <span>

#include "backends/cpu/frame_spans.h"
#include "backends/cpu/workers.h"
#include "graph/run.h"

namespace fluister::cpu {

// The score of a slot that a row does not see.
inline constexpr float kHidden = -std::numeric_limits<float>::infinity();

inline constexpr float kScoreScale = 0.125f;  // 1 / sqrt(kHeadSize)
// Turns a query-key product into a power of two.
inline constexpr float kScoreFactor = kScoreScale * std::numbers::log2e_v<float>;

struct HeadId {
  int layer;
  int head;
};

class HeadCache;

// What one head attends to, besides or within its own cache.
struct AttentionScope {
  std::span<const std::uint8_t> visible;  // [rows][slots] for a self cache, and empty for a cross cache.
  const HeadCache* padding = nullptr;     // Of the same kind. Its slots count from where the cache's own end.
  HeadId padding_head = {};
};

// What is stored in one head. `keys` and `values` start at its columns.
struct HeadRows {
  Rows keys;
  Rows values;
  int count;
  std::span<const std::int32_t> slots;  // Empty for a cross cache, which forgets what it held.
  const FrameSpans* spans = nullptr;    // If the rows are merged. Only for a cache of bytes.
};

// Keys and values, laid out for attention head by head. Different heads may be stored at the same time.
class HeadCache : public Cache {
 public:
  using Cache::Cache;

  virtual void store(HeadId id, const HeadRows& rows, Scratch& scratch) = 0;

  virtual void attend(HeadId id, Rows queries, int rows, const AttentionScope& scope, Rows out,
                      Scratch& scratch) const = 0;

  // Writes each row's scaled products with each stored frame's key, and returns how many those are.
  virtual int write_scores(HeadId id, Rows queries, int rows, Rows out, Scratch& scratch) const = 0;

 protected:
  std::size_t head_count() const { return static_cast<std::size_t>(shape().layers) * shape().heads; }
  std::size_t index_of(HeadId id) const { return static_cast<std::size_t>(id.layer) * shape().heads + id.head; }
};

// At int8 precision it holds halves, where the CPU converts them quickly.
std::unique_ptr<HeadCache> make_float_cache(const CacheShape& shape, const Workers& workers);

// A cross cache in 8 bits.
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
