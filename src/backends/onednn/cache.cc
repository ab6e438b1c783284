#include "backends/onednn/cache.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/errors.h"

namespace fluister::onednn {
namespace {

std::uint64_t new_contents() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

int capacity_of(const CacheShape& shape) {
  return shape.role == CacheRole::self ? round_up(shape.slots, KeyValueCache::kSlotStep) : shape.slots;
}

std::size_t bytes_of(const CacheShape& shape) {
  return 2 * sizeof(float) * shape.layers * shape.heads * kHeadSize * capacity_of(shape);
}

}  // namespace

KeyValueCache::KeyValueCache(const CacheShape& shape, Primitives& primitives)
    : KeyValueCache(
          shape, primitives,
          primitives.engine().allocate(bytes_of(shape), shape.role == CacheRole::cross ? Pages::large : Pages::small)) {
}

KeyValueCache::KeyValueCache(const CacheShape& shape, Primitives& primitives, DeviceMemory memory)
    : Cache(shape),
      primitives_(primitives),
      capacity_(capacity_of(shape)),
      memory_(std::move(memory)),
      layers_(shape.layers),
      reordered_(shape.layers) {}

std::unique_ptr<KeyValueCache> KeyValueCache::view(const CacheShape& shape, Primitives& primitives,
                                                   std::span<const std::byte> image) {
  if (image.size() != bytes_of(shape)) return nullptr;
  std::unique_ptr<KeyValueCache> cache(new KeyValueCache(shape, primitives, primitives.engine().borrow(image)));
  for (Layer& layer : cache->layers_) layer = {shape.slots, new_contents()};
  return cache;
}

std::span<const std::byte> KeyValueCache::image() const {
  const std::span bytes(image_.reserve<std::byte>(bytes_of(shape())), bytes_of(shape()));
  translate_errors("The device", [&] { primitives_.engine().download(memory_.get(), bytes); });
  return bytes;
}

// Each layer has two halves: its keys, then its values.
float* KeyValueCache::half(int index) const {
  return floats_of(memory_) + static_cast<std::size_t>(index) * capacity_ * width();
}

// A self-attention cache has one row for each slot, which is cheap to write. A cross-attention cache is written once
// and read many times, so each head is contiguous.
Stack KeyValueCache::keys(int layer, int first_slot, int slots) const {
  Stack::Three strides = values(layer, 0, slots).strides;
  if (shape().role == CacheRole::cross && primitives_.engine().traits().transposes_keys)
    strides = {strides[0], 1, capacity_};
  return {half(2 * layer) + first_slot * strides[1], {shape().heads, slots, kHeadSize}, strides};
}

Stack KeyValueCache::values(int layer, int first_slot, int slots) const {
  const Stack::Three strides = shape().role == CacheRole::self ? Stack::Three{kHeadSize, width(), 1}
                                                               : Stack::Three{kHeadSize * capacity_, kHeadSize, 1};
  return {half(2 * layer + 1) + first_slot * strides[1], {shape().heads, slots, kHeadSize}, strides};
}

void KeyValueCache::store(int layer, const float* keys, const float* values, int rows,
                          std::span<const std::int32_t> slots) {
  const auto put = [&](int first_row, int first_slot, int count) {
    const auto source = [&](const float* all) {
      return Stack{all + first_row * width(), {shape().heads, count, kHeadSize}, {kHeadSize, width(), 1}};
    };
    primitives_.copy_rows(source(keys), this->keys(layer, first_slot, count));
    primitives_.copy_rows(source(values), this->values(layer, first_slot, count));
  };
  if (shape().role == CacheRole::cross) {
    layers_[layer] = {};
    put(0, 0, rows);
    layers_[layer] = {rows, new_contents()};
    return;
  }
  initialize(*std::max_element(slots.begin(), slots.end()) + 1);
  for (int first = 0, end = 1; first < rows; first = end++) {
    while (end < rows && slots[end] == slots[end - 1] + 1) ++end;
    put(first, slots[first], end - first);
  }
}

// A masked slot is still multiplied, by a probability of zero, so it must not hold NaN.
void KeyValueCache::initialize(int slots) {
  const int more = round_up(slots, kSlotStep) - initialized_slots_;
  if (more <= 0) return;
  for (int index = 0; index < 2 * shape().layers; ++index) {
    primitives_.engine().clear(half(index) + initialized_slots_ * width(), sizeof(float) * more * width());
  }
  initialized_slots_ += more;
}

// The padding is copied instead of attended to in place, so that windows of every length use the same primitives.
int KeyValueCache::extend(int layer, const KeyValueCache* padding, int padding_layer) {
  Layer& own = layers_[layer];
  if (own.slots == 0) fail(ErrorKind::invalid_argument, "attention: a row sees no stored slot.");
  if (padding == nullptr || padding->layers_[padding_layer].slots <= own.slots) return own.slots;
  const Layer& other = padding->layers_[padding_layer];
  if (other.slots > capacity_) {
    fail(ErrorKind::invalid_argument, "attention: {} slots of padding do not fit a cache of {}.", other.slots,
         capacity_);
  }
  if (own.padding != other.contents) {
    const int count = other.slots - own.slots;
    primitives_.copy_rows(padding->keys(padding_layer, own.slots, count), keys(layer, own.slots, count));
    primitives_.copy_rows(padding->values(padding_layer, own.slots, count), values(layer, own.slots, count));
    own.padding = other.contents;
  }
  return other.slots;
}

const void* KeyValueCache::reordered_keys(int layer, const Stack& keys, const dnnl::memory::desc& layout) {
  ReorderedKeys& own = reordered_[layer];
  if (own.source == layers_[layer]) return own.layout == layout ? own.memory.get() : nullptr;
  if (layout == layout_of(keys)) return nullptr;
  own.source = {};
  if (!own.memory || own.layout != layout) own.memory = primitives_.engine().allocate(layout.get_size(), Pages::large);
  own.layout = layout;
  primitives_.reorder(layout_of(keys), keys.data, layout, own.memory.get());
  own.source = layers_[layer];
  return own.memory.get();
}

}  // namespace fluister::onednn
