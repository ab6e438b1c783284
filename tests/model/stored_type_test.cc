#include "checkpoint/stored_type.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <vector>

namespace fluister {
namespace {

using testing::Each;
using testing::ElementsAre;
using Bytes = std::vector<std::uint8_t>;

// The high bytes of float16 values whose low byte is zero.
constexpr std::uint8_t kOneHalf = 0x38, kOne = 0x3c, kTwo = 0x40, kMinusThree = 0xc2;

std::vector<float> decode(const StoredType& type, const Bytes& bytes) {
  std::vector<float> values(bytes.size() / type.block_bytes * type.block_values);
  type.decode(bytes.data(), values);
  return values;
}

Bytes encode(const StoredType& type, const std::vector<float>& values) {
  Bytes bytes(type.size_of(values.size()));
  type.encode(values, bytes.data());
  return bytes;
}

// Decodes a block of `size` bytes that are zero except for `set`. The block follows a block of zeros, so that its
// stride is tested too.
void expect_block(const StoredType& type, int size, const std::map<int, std::uint8_t>& set,
                  const std::map<int, float>& expected) {
  ASSERT_EQ(type.block_bytes, size);
  Bytes bytes(2 * size);
  for (const auto& [place, byte] : set) bytes.at(size + place) = byte;
  const std::vector<float> values = decode(type, bytes);
  for (const auto& [place, value] : expected) EXPECT_EQ(values.at(type.block_values + place), value) << "at " << place;
}

TEST(StoredType, PlainNumbers) {
  EXPECT_THAT(decode(kFloat32, {0, 0, 0xc0, 0xbf}), ElementsAre(-1.5f));
  EXPECT_THAT(decode(kFloat16, {0, kMinusThree, 1, 0, 0xff, 0x7b}), ElementsAre(-3, 0x1p-24f, 65504));
  EXPECT_THAT(decode(kBfloat16, {0xc0, 0xbf, 0x81, 0x3f}), ElementsAre(-1.5f, 1 + 0x1p-7f));
  EXPECT_THAT(decode(kInt8, {0x81, 0x7f}), ElementsAre(-127, 127));
  EXPECT_THAT(decode(kInt16, {0, 0xfc, 1, 1}), ElementsAre(-1024, 257));
}

TEST(StoredType, Q4Type0) {
  expect_block(kQ4Type0, 18, {{1, kOneHalf}, {2 + 3, 0xf1}}, {{0, -4}, {3, (1 - 8) * 0.5f}, {19, (15 - 8) * 0.5f}});
}

TEST(StoredType, Q4Type1) {
  expect_block(kQ4Type1, 20, {{1, kTwo}, {3, kMinusThree}, {4 + 15, 0xa5}},
               {{0, -3}, {15, 5 * 2 - 3}, {31, 10 * 2 - 3}});
}

TEST(StoredType, Q5Type0) {
  // The fifth bits of values 1 and 26 are set.
  expect_block(kQ5Type0, 22, {{1, kTwo}, {2, 0x02}, {5, 0x04}, {6 + 1, 0x73}, {6 + 10, 0x9f}},
               {{0, -32}, {1, 3 * 2}, {17, (7 - 16) * 2}, {10, (15 - 16) * 2}, {26, 9 * 2}});
}

TEST(StoredType, Q5Type1) {
  expect_block(kQ5Type1, 24, {{1, kTwo}, {3, kMinusThree}, {5, 0x80}, {8 + 15, 0x2e}},
               {{0, -3}, {15, (16 + 14) * 2 - 3}, {31, 2 * 2 - 3}});
}

TEST(StoredType, Q8Type0) {
  expect_block(kQ8Type0, 34, {{1, kOneHalf}, {2, 0x81}, {33, 100}}, {{0, -63.5f}, {1, 0}, {31, 50}});
}

TEST(StoredType, Q2K) {
  // Byte 32 + 17 of the levels, 0b11'10'01'00, holds values 145, 177, 209 and 241, of groups 9, 11, 13 and 15.
  expect_block(kQ2K, 84, {{9, 0x11}, {11, 0x23}, {13, 0x05}, {15, 0xff}, {16 + 49, 0xe4}, {81, kTwo}, {83, kOneHalf}},
               {{0, 0}, {145, -0.5f}, {177, 2 * 3 * 1 - 1}, {209, 2 * 5 * 2}, {241, 2 * 15 * 3 - 7.5f}, {240, -7.5f}});
}

TEST(StoredType, Q3K) {
  // Group 13 has the step 0b10'0111 - 32 = 7, group 2 has 0b01'0011 - 32 = -13, and the others have -32.
  // Value 209 has the level 0b1'10, and value 33 has 0b0'11. Level 4 is zero.
  expect_block(kQ3K, 110,
               {{17, 0x40},
                {32 + 49, 0x20},
                {32 + 1, 0x0c},
                {96 + 5, 0x70},
                {104 + 1, 0x80},
                {96 + 2, 0x03},
                {104 + 2, 0x01},
                {109, kOneHalf}},
               {{0, 0.5f * -32 * -4}, {209, 0.5f * 7 * 2}, {208, 0.5f * 7 * -4}, {33, 0.5f * -13 * -1}});
}

// Group 1 has the step 3 and the minimum -5. Group 5 has 0b10'0001 = 33 and -0b01'0100 = -20.
std::map<int, std::uint8_t> with_eight_groups(std::map<int, std::uint8_t> bytes) {
  bytes.insert({{1, kTwo}, {3, kOne}, {4 + 1, 0x83}, {8 + 1, 0x45}, {12 + 1, 0x41}});
  return bytes;
}

TEST(StoredType, Q4K) {
  expect_block(kQ4K, 144, with_eight_groups({{16 + 2, 0x70}, {16 + 64 + 31, 0xf9}}),
               {{32, -5}, {34, 2 * 3 * 7 - 5}, {159, 0}, {160, -20}, {191, 2 * 33 * 15 - 20}});
}

TEST(StoredType, Q5K) {
  // Bit g of high byte i belongs to value i of group g.
  expect_block(kQ5K, 176, with_eight_groups({{16 + 2, 0x20}, {16 + 31, 0x02}, {48 + 2, 0x70}, {48 + 64 + 2, 0xf0}}),
               {{34, 2 * 3 * 7 - 5}, {63, 2 * 3 * 16 - 5}, {162, 2 * 33 * 31 - 20}, {191, -20}});
}

TEST(StoredType, Q6K) {
  // Values 131, 163, 195 and 227 share a high byte, and two low bytes that lie 32 apart.
  expect_block(
      kQ6K, 210,
      {{64 + 3, 0x31},
       {96 + 3, 0x42},
       {128 + 32 + 3, 0xe4},
       {192 + 8, 1},
       {192 + 10, 2},
       {192 + 12, 0xfd},
       {192 + 14, 4},
       {209, kTwo}},
      {{0, 0}, {131, 2 * (1 - 32)}, {163, 2 * 2 * (18 - 32)}, {195, 2 * -3 * (35 - 32)}, {227, 2 * 4 * (52 - 32)}});
}

TEST(StoredType, QuantizationErrorIsAtMostHalfAStep) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(32);
  for (int trial = 0; trial < 200; ++trial) {
    for (float& value : values) value = normal(random);
    const float peak = *std::max_element(values.begin(), values.end(), [](float a, float b) { return a * a < b * b; });
    const std::vector<float> eight = decode(kQ8Type0, encode(kQ8Type0, values));
    const std::vector<float> five = decode(kQ5Type0, encode(kQ5Type0, values));
    for (int index = 0; index < 32; ++index) {
      const float step_rounding = 0x1p-10f;
      EXPECT_NEAR(eight[index], values[index], std::abs(peak) * (0.5f / 127 + step_rounding));
      // The side away from the peak has one level less.
      const float steps = values[index] / peak < -15.5f / 16 ? 1 : 0.5f;
      EXPECT_NEAR(five[index], values[index], std::abs(peak) * (steps / 16 + step_rounding));
    }
  }
}

// Each bound is a little above the lowest possible error for that many evenly spaced levels on normally distributed
// values.
TEST(StoredType, EveryQuantizedTypeIsNearTheBestErrorForItsBits) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> values(4096);
  for (float& value : values) value = normal(random);
  for (const auto& [type, bound] : {std::pair{&kQ4Type0, 0.095},
                                    {&kQ4Type1, 0.085},
                                    {&kQ5Type1, 0.042},
                                    {&kQ2K, 0.31},
                                    {&kQ3K, 0.16},
                                    {&kQ4K, 0.076},
                                    {&kQ5K, 0.039},
                                    {&kQ6K, 0.019}}) {
    const std::vector<float> found = decode(*type, encode(*type, values));
    double squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i) squares += std::pow(found[i] - values[i], 2) / 4096;
    EXPECT_LT(std::sqrt(squares), bound) << type->name;
  }
}

TEST(StoredType, ZeroAndTinyBlocksBecomeZero) {
  for (const StoredType* type : {&kQ8Type0, &kQ5Type0, &kQ4Type1, &kQ4K, &kQ6K}) {
    for (const float value : {0.0f, 1e-39f, -1e-37f}) {
      EXPECT_THAT(decode(*type, encode(*type, std::vector<float>(256, value))), Each(0.0f));
    }
  }
}

}  // namespace
}  // namespace fluister
