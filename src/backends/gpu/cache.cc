#include "backends/gpu/cache.h"

#include <algorithm>

#include "base/half.h"

namespace fluister::gpu {

std::unique_ptr<const Cache> KeyValueCache::view(const CacheShape& shape, Context& context,
                                                 std::span<const std::byte> image) {
  auto cache = std::make_unique<KeyValueCache>(shape, context);
  if (shape.role != CacheRole::cross || image.size() != shape.layers * cache->layer_bytes()) return nullptr;
  cache->viewed_ = image;
  cache->stored = shape.slots;
  return cache;
}

std::size_t KeyValueCache::layer_bytes() const {
  const int blocks = 2 * shape().heads;
  return shape().slots * (shape().role == CacheRole::cross ? packed_row_bytes(blocks) : sizeof(Half) * BLOCK * blocks);
}

const Buffer& KeyValueCache::layer(int index) const {
  std::unique_ptr<Buffer>& buffer = layers_[index];
  if (buffer) return *buffer;
  buffer = viewed_.empty() ? context_.allocate(layer_bytes(), Access::none)
                           : context_.upload(viewed_.subspan(index * layer_bytes(), layer_bytes()));
  return *buffer;
}

std::span<const std::byte> KeyValueCache::image() const {
  if (!viewed_.empty()) return viewed_;
  image_.resize(layers_.size() * layer_bytes());
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    if (!layers_[index]) continue;
    layers_[index]->read(layer_bytes(), [&](const std::byte* bytes) {
      std::copy_n(bytes, layer_bytes(), &image_[index * layer_bytes()]);
    });
  }
  return image_;
}

}  // namespace fluister::gpu
