#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backends/onednn/primitives.h"
#include "base/memory.h"
#include "graph/run.h"

namespace fluister::onednn {

// Floats in device memory. keys() and values() are [heads][slots][kHeadSize], whatever their order in memory.
class KeyValueCache final : public Cache {
 public:
  // A self cache is read in multiples of this, so that few primitives serve a growing text.
  static constexpr int kSlotStep = 64;

  KeyValueCache(const CacheShape& shape, Primitives& primitives);
  // Null if `image` does not fit `shape`.
  static std::unique_ptr<KeyValueCache> view(const CacheShape& shape, Primitives& primitives,
                                             std::span<const std::byte> image);
  std::span<const std::byte> image() const override;

  // `keys` and `values` are rows of all heads. A cross cache takes no `slots`, and forgets what the layer had.
  void store(int layer, const float* keys, const float* values, int rows, std::span<const std::int32_t> slots);

  // Makes the first `slots` of a self cache hold numbers, stored or not.
  void initialize(int slots);
  // Puts the later slots of `padding`, if any, behind those of a cross cache. Returns how many there are in all.
  int extend(int layer, const KeyValueCache* padding, int padding_layer);

  // `keys`, which are this cross layer's, in `layout`. Null if they are so already, or are kept in another.
  const void* reordered_keys(int layer, const Stack& keys, const dnnl::memory::desc& layout);

  Stack keys(int layer, int first_slot, int slots) const;
  Stack values(int layer, int first_slot, int slots) const;

 private:
  struct Layer {
    int slots = 0;
    std::uint64_t contents = 0;  // Differs after every store, in any cache.
    std::uint64_t padding = 0;   // The contents of the padding that follows the slots.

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
