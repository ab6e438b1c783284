#pragma once

#include <cstdint>
#include <filesystem>

#include "checkpoint/stored_type.h"
#include "whisper/formats/random_weights.h"

namespace fluister {

// A multilingual model that takes a few megabytes, with two heads and stacks of different depth.
inline constexpr Dimensions kMiniatureDimensions{
    .vocabulary_size = 51865,
    .mel_bins = 80,
    .encoder = {.positions = 1500, .width = 128, .heads = 2, .layers = 1},
    .decoder = {.positions = 448, .width = 128, .heads = 2, .layers = 2},
};

inline constexpr Dimensions kLargeV3TurboDimensions{
    .vocabulary_size = 51866,
    .mel_bins = 128,
    .encoder = {.positions = 1500, .width = 1280, .heads = 20, .layers = 32},
    .decoder = {.positions = 448, .width = 1280, .heads = 20, .layers = 4},
};

// Writes `checkpoint` as a ggml file. Its mel filters, which fluister does not read, are zero.
void write_test_model(const WhisperCheckpoint& checkpoint, const std::filesystem::path& path,
                      const StoredType& matrix_type = kFloat16);

}  // namespace fluister
