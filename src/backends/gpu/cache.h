#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/gpu/context.h"
#include "graph/run.h"

namespace fluister::gpu {

// A KV cache with one buffer for each layer and one row for each slot. A row has the keys of all heads, followed by
// their values. The rows are packed int8 for cross-attention, and float16 for self-attention.
class KeyValueCache final : public Cache {
 public:
  KeyValueCache(const CacheShape& shape, Context& context) : Cache(shape), context_(context), layers_(shape.layers) {}

  // Null if `image` does not fit `shape`.
  static std::unique_ptr<const Cache> view(const CacheShape& shape, Context& context, std::span<const std::byte> image);

  static KeyValueCache& of(Cache* cache) { return static_cast<KeyValueCache&>(*cache); }

  // A layer's buffer is allocated at its first use.
  const Buffer& layer(int index) const;

  std::span<const std::byte> image() const override;

  int stored = 0;  // The number of stored slots of a cross-attention cache.

 private:
  std::size_t layer_bytes() const;

  Context& context_;
  mutable std::vector<std::unique_ptr<Buffer>> layers_;
  std::span<const std::byte> viewed_;
  mutable std::vector<std::byte> image_;
};

}  // namespace fluister::gpu
