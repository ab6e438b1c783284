// ggml's quantized types. Each struct is a block as it lies in the file.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/half.h"
#include "checkpoint/level_fitting.h"
#include "checkpoint/stored_type.h"

namespace fluister {
namespace {

template <int Count>
using Bytes = std::array<std::uint8_t, Count>;

// The quantized values of a block, as small unsigned integers.
template <int Count>
using Levels = std::array<std::uint8_t, Count>;

// Unpacks fields of `Bits` bits. The bytes come in runs of `Run`. A run gives the lowest field of each of its bytes,
// then the next field of each, and so on.
template <int Bits, int Run, std::size_t Size>
Levels<Size * 8 / Bits> unpack(const std::array<std::uint8_t, Size>& bytes) {
  Levels<Size * 8 / Bits> levels;
  std::uint8_t* next = levels.data();
  for (std::size_t start = 0; start < Size; start += Run) {
    for (int shift = 0; shift < 8; shift += Bits, next += Run) {
      for (int index = 0; index < Run; ++index) next[index] = bytes[start + index] >> shift & ((1 << Bits) - 1);
    }
  }
  return levels;
}

// Puts the bits of `high` above the `LowBits` bits of `low`.
template <int LowBits, std::size_t Size>
Levels<Size> join(std::array<std::uint8_t, Size> low, const std::array<std::uint8_t, Size>& high) {
  for (std::size_t index = 0; index < Size; ++index) low[index] |= high[index] << LowBits;
  return low;
}

// The inverse of unpack(). It packs the field that starts `Skipped` bits above the lowest bit of each level.
template <int Bits, int Run, int Skipped = 0, std::size_t Size>
Bytes<Size * Bits / 8> pack(const std::array<std::uint8_t, Size>& levels) {
  Bytes<Size * Bits / 8> bytes{};
  const std::uint8_t* next = levels.data();
  for (std::size_t start = 0; start < bytes.size(); start += Run) {
    for (int shift = 0; shift < 8; shift += Bits, next += Run) {
      for (int index = 0; index < Run; ++index)
        bytes[start + index] |= (next[index] >> Skipped & ((1 << Bits) - 1)) << shift;
    }
  }
  return bytes;
}

// Quantizes a block of 32 values that share one step and one minimum.
struct Fitted {
  Fitted(const float* values, int count, Line (*fit)(std::span<const float>, int)) {
    const Line line = fit({values, 32}, count);
    choose_levels({values, 32}, line, count, levels.data());
    step = to_half(line.step);
    minimum = to_half(line.offset);
  }

  Half step;
  Half minimum;
  Levels<32> levels;
};

template <int Count>
void map_levels(const std::uint8_t* levels, Line line, float* values) {
  for (int index = 0; index < Count; ++index) {
    values[index] = static_cast<float>(levels[index] - line.zero_level) * line.step + line.offset;
  }
}

// Bit i of the 32 is the fifth bit of value i.
Levels<32> five_bit_levels(const Bytes<16>& low, const Bytes<4>& high) {
  // A lookup table expands each byte into eight levels at once.
  static constexpr auto kSpread = [] {
    std::array<Levels<8>, 256> table{};
    for (int byte = 0; byte < 256; ++byte) {
      for (int bit = 0; bit < 8; ++bit) table[byte][bit] = byte >> bit & 1;
    }
    return table;
  }();
  Levels<32> fifth;
  for (int byte = 0; byte < 4; ++byte) std::memcpy(&fifth[byte * 8], kSpread[high[byte]].data(), 8);
  return join<4>(unpack<4, 16>(low), fifth);
}

struct BlockQ4Type0 {
  static constexpr int kValues = 32;
  Half step;
  Bytes<16> low;

  void decode(float* values) const { map_levels<32>(unpack<4, 16>(low).data(), {to_float(step), 8}, values); }

  static BlockQ4Type0 encode(const float* values) {
    const Fitted fit(values, 16, line_through_zero);
    return {fit.step, pack<4, 16>(fit.levels)};
  }
};

struct BlockQ4Type1 {
  static constexpr int kValues = 32;
  Half step;
  Half minimum;
  Bytes<16> low;

  void decode(float* values) const {
    map_levels<32>(unpack<4, 16>(low).data(), {to_float(step), 0, to_float(minimum)}, values);
  }

  static BlockQ4Type1 encode(const float* values) {
    const Fitted fit(values, 16, line_through_extremes);
    return {fit.step, fit.minimum, pack<4, 16>(fit.levels)};
  }
};

struct BlockQ5Type0 {
  static constexpr int kValues = 32;
  Half step;
  Bytes<4> high;
  Bytes<16> low;

  void decode(float* values) const { map_levels<32>(five_bit_levels(low, high).data(), {to_float(step), 16}, values); }

  static BlockQ5Type0 encode(const float* values) {
    const Fitted fit(values, 32, line_through_zero);
    return {fit.step, pack<1, 1, 4>(fit.levels), pack<4, 16>(fit.levels)};
  }
};

struct BlockQ5Type1 {
  static constexpr int kValues = 32;
  Half step;
  Half minimum;
  Bytes<4> high;
  Bytes<16> low;

  void decode(float* values) const {
    map_levels<32>(five_bit_levels(low, high).data(), {to_float(step), 0, to_float(minimum)}, values);
  }

  static BlockQ5Type1 encode(const float* values) {
    const Fitted fit(values, 32, line_through_extremes);
    return {fit.step, fit.minimum, pack<1, 1, 4>(fit.levels), pack<4, 16>(fit.levels)};
  }
};

struct BlockQ8Type0 {
  static constexpr int kValues = 32;
  Half step;
  std::array<std::int8_t, 32> levels;

  void decode(float* values) const {
    const float factor = to_float(step);
    for (int index = 0; index < kValues; ++index) values[index] = static_cast<float>(levels[index]) * factor;
  }

  static BlockQ8Type0 encode(const float* values) {
    const float exact_step = std::abs(peak_of({values, kValues})) / 127;
    const float inverse = inverse_of(exact_step);
    BlockQ8Type0 block{.step = to_half(exact_step)};
    for (int index = 0; index < kValues; ++index) {
      const double level = values[index] * inverse;
      block.levels[index] = static_cast<std::int8_t>(level + std::copysign(0.5, level));
    }
    return block;
  }
};

// The K types divide a block of 256 values into groups. A group's step (scale) and minimum are themselves quantized, as
// small multiples of the block's units.

// Quantizes groups that have a minimum. Their steps and negated minimums are quantized to the range 0 to `most`.
template <int Groups>
struct FittedGroups {
  FittedGroups(const float* values, int count, int most) {
    constexpr int kSize = 256 / Groups;
    std::array<float, Groups> exact_steps, exact_minimums;
    for (int group = 0; group < Groups; ++group) {
      const Line line = best_line({values + group * kSize, kSize}, count);
      exact_steps[group] = line.step;
      exact_minimums[group] = -line.offset;
    }
    step_unit = to_half(peak_of(exact_steps) / static_cast<float>(most));
    minimum_unit = to_half(peak_of(exact_minimums) / static_cast<float>(most));
    choose_levels(exact_steps, {to_float(step_unit)}, most + 1, steps.data());
    choose_levels(exact_minimums, {to_float(minimum_unit)}, most + 1, minimums.data());
    for (int group = 0; group < Groups; ++group) {
      const Line line{to_float(step_unit) * steps[group], 0, -to_float(minimum_unit) * minimums[group]};
      choose_levels({values + group * kSize, kSize}, line, count, &levels[group * kSize]);
    }
  }

  Half step_unit;
  Half minimum_unit;
  Levels<Groups> steps;
  Levels<Groups> minimums;
  Levels<256> levels;
};

// Quantizes sixteen groups without a minimum. Their steps are quantized too, with the middle level as zero.
struct FittedSteps {
  FittedSteps(const float* values, int count, int step_count) {
    std::array<float, 16> exact;
    for (int group = 0; group < 16; ++group)
      exact[group] = best_line_through_zero({values + group * 16, 16}, count).step;
    const int zero = step_count / 2;
    unit = to_half(line_through_zero(exact, step_count).step);
    choose_levels(exact, {to_float(unit), zero}, step_count, steps.data());
    for (int group = 0; group < 16; ++group) {
      choose_levels({values + group * 16, 16}, {to_float(unit) * (steps[group] - zero), count / 2}, count,
                    &levels[group * 16]);
    }
  }

  Half unit;
  Levels<16> steps;
  Levels<256> levels;
};

struct BlockQ2K {
  static constexpr int kValues = 256;
  Bytes<16> groups;  // The step is in the low four bits, and the negated minimum in the high four.
  Bytes<64> low;
  Half step_unit;
  Half minimum_unit;

  void decode(float* values) const {
    const Levels<256> levels = unpack<2, 32>(low);
    for (int group = 0; group < 16; ++group) {
      const Line line{to_float(step_unit) * (groups[group] & 15), 0, -to_float(minimum_unit) * (groups[group] >> 4)};
      map_levels<16>(&levels[group * 16], line, values + group * 16);
    }
  }

  static BlockQ2K encode(const float* values) {
    const FittedGroups<16> fit(values, 4, 15);
    return {join<4>(fit.steps, fit.minimums), pack<2, 32>(fit.levels), fit.step_unit, fit.minimum_unit};
  }
};

struct BlockQ3K {
  static constexpr int kValues = 256;
  Bytes<32> high;
  Bytes<64> low;
  Bytes<8> steps_low;
  Bytes<4> steps_high;
  Half step_unit;

  void decode(float* values) const {
    const Levels<256> levels = join<2>(unpack<2, 32>(low), unpack<1, 32>(high));
    const Levels<16> steps = join<4>(unpack<4, 8>(steps_low), unpack<2, 4>(steps_high));
    for (int group = 0; group < 16; ++group) {
      map_levels<16>(&levels[group * 16], {to_float(step_unit) * (steps[group] - 32), 4}, values + group * 16);
    }
  }

  static BlockQ3K encode(const float* values) {
    const FittedSteps fit(values, 8, 64);
    return {pack<1, 32, 2>(fit.levels), pack<2, 32>(fit.levels), pack<4, 8>(fit.steps), pack<2, 4, 4>(fit.steps),
            fit.unit};
  }
};

// The six-bit steps and negated minimums of eight groups. For the first four groups, they are the low six bits of
// `steps` and `minimums`. For the last four groups, the low four bits are in `rest`, and the high two bits are the
// remaining bits of `steps` and `minimums`.
struct EightGroups {
  Half step_unit;
  Half minimum_unit;
  Bytes<4> steps;
  Bytes<4> minimums;
  Bytes<4> rest;

  void decode(const Levels<256>& levels, float* values) const {
    for (int group = 0; group < 8; ++group) {
      const int byte = group % 4;
      const int step = group < 4 ? steps[byte] & 63 : (steps[byte] >> 6) * 16 + (rest[byte] & 15);
      const int minimum = group < 4 ? minimums[byte] & 63 : (minimums[byte] >> 6) * 16 + (rest[byte] >> 4);
      const Line line{to_float(step_unit) * step, 0, -to_float(minimum_unit) * minimum};
      map_levels<32>(&levels[group * 32], line, values + group * 32);
    }
  }

  static EightGroups of(const FittedGroups<8>& fit) {
    EightGroups groups{fit.step_unit, fit.minimum_unit};
    for (int byte = 0; byte < 4; ++byte) {
      groups.steps[byte] = fit.steps[byte] | fit.steps[byte + 4] >> 4 << 6;
      groups.minimums[byte] = fit.minimums[byte] | fit.minimums[byte + 4] >> 4 << 6;
      groups.rest[byte] = (fit.steps[byte + 4] & 15) | (fit.minimums[byte + 4] & 15) << 4;
    }
    return groups;
  }
};

struct BlockQ4K {
  static constexpr int kValues = 256;
  EightGroups groups;
  Bytes<128> low;

  void decode(float* values) const { groups.decode(unpack<4, 32>(low), values); }

  static BlockQ4K encode(const float* values) {
    const FittedGroups<8> fit(values, 16, 63);
    return {EightGroups::of(fit), pack<4, 32>(fit.levels)};
  }
};

struct BlockQ5K {
  static constexpr int kValues = 256;
  EightGroups groups;
  Bytes<32> high;
  Bytes<128> low;

  void decode(float* values) const { groups.decode(join<4>(unpack<4, 32>(low), unpack<1, 32>(high)), values); }

  static BlockQ5K encode(const float* values) {
    const FittedGroups<8> fit(values, 32, 63);
    return {EightGroups::of(fit), pack<1, 32, 4>(fit.levels), pack<4, 32>(fit.levels)};
  }
};

struct BlockQ6K {
  static constexpr int kValues = 256;
  Bytes<128> low;
  Bytes<64> high;
  std::array<std::int8_t, 16> steps;
  Half step_unit;

  void decode(float* values) const {
    const Levels<256> levels = join<4>(unpack<4, 64>(low), unpack<2, 32>(high));
    for (int group = 0; group < 16; ++group) {
      map_levels<16>(&levels[group * 16], {to_float(step_unit) * steps[group], 32}, values + group * 16);
    }
  }

  static BlockQ6K encode(const float* values) {
    const FittedSteps fit(values, 64, 256);
    BlockQ6K block{pack<4, 64>(fit.levels), pack<2, 32, 4>(fit.levels), {}, fit.unit};
    for (int group = 0; group < 16; ++group) block.steps[group] = static_cast<std::int8_t>(fit.steps[group] - 128);
    return block;
  }
};

template <typename Block>
void decode_blocks(const std::uint8_t* bytes, std::span<float> values) {
  for (std::size_t start = 0; start < values.size(); start += Block::kValues, bytes += sizeof(Block)) {
    Block block;
    std::memcpy(&block, bytes, sizeof block);
    block.decode(&values[start]);
  }
}

template <typename Block>
void encode_blocks(std::span<const float> values, std::uint8_t* bytes) {
  for (std::size_t start = 0; start < values.size(); start += Block::kValues, bytes += sizeof(Block)) {
    const Block block = Block::encode(&values[start]);
    std::memcpy(bytes, &block, sizeof block);
  }
}

template <typename Block>
constexpr StoredType describe(std::string_view name) {
  return {name, Block::kValues, sizeof(Block), decode_blocks<Block>, encode_blocks<Block>};
}

}  // namespace

const StoredType kQ4Type0 = describe<BlockQ4Type0>("q4_0");
const StoredType kQ4Type1 = describe<BlockQ4Type1>("q4_1");
const StoredType kQ5Type0 = describe<BlockQ5Type0>("q5_0");
const StoredType kQ5Type1 = describe<BlockQ5Type1>("q5_1");
const StoredType kQ8Type0 = describe<BlockQ8Type0>("q8_0");
const StoredType kQ2K = describe<BlockQ2K>("q2_K");
const StoredType kQ3K = describe<BlockQ3K>("q3_K");
const StoredType kQ4K = describe<BlockQ4K>("q4_K");
const StoredType kQ5K = describe<BlockQ5K>("q5_K");
const StoredType kQ6K = describe<BlockQ6K>("q6_K");

}  // namespace fluister
