#include "checkpoint/stored_type.h"

#include <cstring>

#include "base/half.h"

namespace fluister {
namespace {

enum class Bfloat : std::uint16_t {};

float widen(Half number) { return to_float(number); }
float widen(Bfloat number) { return std::bit_cast<float>(static_cast<std::uint32_t>(number) << 16); }
float widen(auto number) { return static_cast<float>(number); }

template <typename Number>
void decode_numbers(const std::uint8_t* bytes, std::span<float> values) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    Number number;
    std::memcpy(&number, bytes + index * sizeof number, sizeof number);
    values[index] = widen(number);
  }
}

void encode_float32(std::span<const float> values, std::uint8_t* bytes) {
  std::memcpy(bytes, values.data(), values.size_bytes());
}

void encode_float16(std::span<const float> values, std::uint8_t* bytes) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Half half = to_half(values[index]);
    std::memcpy(bytes + index * sizeof half, &half, sizeof half);
  }
}

}  // namespace

const StoredType kFloat32{"f32", 1, 4, decode_numbers<float>, encode_float32};
const StoredType kFloat16{"f16", 1, 2, decode_numbers<Half>, encode_float16};
const StoredType kBfloat16{"bf16", 1, 2, decode_numbers<Bfloat>};
const StoredType kInt8{"int8", 1, 1, decode_numbers<std::int8_t>};
const StoredType kInt16{"int16", 1, 2, decode_numbers<std::int16_t>};
const StoredType kInt32{"int32", 1, 4, decode_numbers<std::int32_t>};

}  // namespace fluister
