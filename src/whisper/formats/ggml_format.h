#pragma once

#include <array>
#include <cstdint>

#include "checkpoint/stored_type.h"

// whisper.cpp's model file: the header, the mel filters, the vocabulary, then tensors until the end, without padding.

namespace fluister {

inline constexpr std::uint32_t kGgmlMagic = 0x67676d6c;
inline constexpr int kGgmlFilterLength = 201;

// The header's last number is kGgmlVersionFactor * the version of the block layouts + the file's type.
inline constexpr int kGgmlVersionFactor = 1000;
inline constexpr int kGgmlBlockVersion = 2;

struct GgmlType {
  const StoredType* type;
  int tensor_code;
  int file_code;
  int oldest_version;  // The oldest version of the block layouts in which this type has its current layout.
};

inline constexpr std::array<GgmlType, 12> kGgmlTypes{{
    {&kFloat32, 0, 0, 0},
    {&kFloat16, 1, 1, 0},
    {&kQ4Type0, 2, 2, 2},
    {&kQ4Type1, 3, 3, 2},
    {&kQ5Type0, 6, 8, 1},
    {&kQ5Type1, 7, 9, 1},
    {&kQ8Type0, 8, 7, 2},
    {&kQ2K, 10, 10, 2},
    {&kQ3K, 11, 11, 2},
    {&kQ4K, 12, 12, 2},
    {&kQ5K, 13, 13, 2},
    {&kQ6K, 14, 14, 2},
}};

}  // namespace fluister
