#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace fluister {

static_assert(std::endian::native == std::endian::little, "Model files are little-endian, and are read as they are.");

// How a file stores numbers: in blocks of `block_values` values that take `block_bytes` bytes.
// There is one object for each type, so addresses can be compared.
struct StoredType {
  std::string_view name;
  int block_values = 1;
  int block_bytes = 0;
  // Both functions take whole blocks, at any alignment. `encode` is set only for the types that fluister writes, and
  // needs finite values.
  void (*decode)(const std::uint8_t* bytes, std::span<float> values) = nullptr;
  void (*encode)(std::span<const float> values, std::uint8_t* bytes) = nullptr;

  std::uint64_t size_of(std::uint64_t value_count) const { return value_count / block_values * block_bytes; }
};

extern const StoredType kFloat32, kFloat16, kBfloat16, kInt8, kInt16, kInt32;

// ggml's quantized types.
extern const StoredType kQ4Type0, kQ4Type1, kQ5Type0, kQ5Type1, kQ8Type0, kQ2K, kQ3K, kQ4K, kQ5K, kQ6K;

}  // namespace fluister
