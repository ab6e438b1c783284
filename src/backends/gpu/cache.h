#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/gpu/context.h"
#include "graph/run.h"

namespace fluister::gpu {

// A buffer for each layer, with a row for each slot: all heads' keys, and then their values. A cross cache has packed
// rows, and a self cache halves.
class KeyValueCache final : public Cache {
 public:
  KeyValueCache(const CacheShape& shape, Context& context) : Cache(shape), context_(context), layers_(shape.layers) {}

  // Null if `image` does not fit `shape`.
  static std::unique_ptr<const Cache> view(const CacheShape& shape, Context& context, std::span<const std::byte> image);

  static KeyValueCache& of(Cache* cache) { return static_cast<KeyValueCache&>(*cache); }

  // It gets its memory when it is first used.
  const Buffer& layer(int index) const;

  std::span<const std::byte> image() const override;

  int stored = 0;  // Slots of a cross cache.

 private:
  std::size_t layer_bytes() const;

  Context& context_;
  mutable std::vector<std::unique_ptr<Buffer>> layers_;
  std::span<const std::byte> viewed_;
  mutable std::vector<std::byte> image_;
};

}  // namespace fluister::gpu
