#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backends/onednn/primitives.h"
#include "base/memory.h"
#include "graph/run.h"

namespace fluister::onednn {

// A KV cache of float32 in device memory. keys() and values() are [heads][slots][kHeadSize], with strides that depend
// on the cache's role.
class KeyValueCache final : public Cache {
 public:
  // A self-attention cache is read in multiples of this many slots, so that a growing text needs only a few primitives.
  static constexpr int kSlotStep = 64;

  KeyValueCache(const CacheShape& shape, Primitives& primitives);
  // Null if `image` does not fit `shape`.
  static std::unique_ptr<KeyValueCache> view(const CacheShape& shape, Primitives& primitives,
                                             std::span<const std::byte> image);
  std::span<const std::byte> image() const override;

  // `keys` and `values` are rows with all heads. A cross-attention cache ignores `slots`, and replaces the layer's
  // contents.
  void store(int layer, const float* keys, const float* values, int rows, std::span<const std::int32_t> slots);

  // Makes sure that the first `slots` of a self-attention cache hold finite numbers, even if they were never stored.
  void initialize(int slots);
  // Copies the later slots of `padding`, if it is not null, after the slots of a cross-attention cache. Returns the
  // total number of slots.
  int extend(int layer, const KeyValueCache* padding, int padding_layer);

  // Returns a copy of `keys`, which must be this layer's cross-attention keys, in `layout`. Returns null if they
  // already have that layout, or if the saved copy has a different one.
  const void* reordered_keys(int layer, const Stack& keys, const dnnl::memory::desc& layout);

  Stack keys(int layer, int first_slot, int slots) const;
  Stack values(int layer, int first_slot, int slots) const;

 private:
  struct Layer {
    int slots = 0;
    std::uint64_t contents = 0;  // An id that is unique to each store in any cache.
    std::uint64_t padding = 0;   // The `contents` id of the padding that follows the slots.

    bool operator==(const Layer&) const = default;
  };
  struct ReorderedKeys {
    dnnl::memory::desc layout;
    DeviceMemory memory;
    Layer source;
  };

  KeyValueCache(const CacheShape& shape, Primitives& primitives, DeviceMemory memory);
  int width() const { return shape().heads * kHeadSize; }
  float* half(int index) const;

  Primitives& primitives_;
  int capacity_;
  DeviceMemory memory_;
  std::vector<Layer> layers_;
  std::vector<ReorderedKeys> reordered_;
  int initialized_slots_ = 0;
  mutable Buffer image_;
};

}  // namespace fluister::onednn
