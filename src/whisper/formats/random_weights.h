#pragma once

#include <cstdint>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// Random tensors for a model of any size, for benchmarks and tests. They are computed on demand and take no memory.
// Each layer preserves the variance of its input.
WhisperCheckpoint::Tensors random_weights(const Dimensions& dimensions, std::uint32_t seed);

}  // namespace fluister
