#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// Random tensors for a model of any size, for benchmarks and tests. They are computed on demand and take no memory.
// Each layer preserves the variance of its input.
WhisperCheckpoint::Tensors random_weights(const Dimensions& dimensions, std::uint32_t seed);

// A valid BPE vocabulary: Whisper's 256 single bytes, then short runs of the letters a to z, with and without a leading
// space.
std::vector<std::string> synthetic_vocabulary(int vocabulary_size);

// A whole model of those two.
WhisperCheckpoint random_checkpoint(const Dimensions& dimensions, std::uint32_t seed = 1);

// A random model in which, as in a trained one, only a few tokens are likely. Those take extra time.
WhisperCheckpoint benchmark_checkpoint(const Dimensions& dimensions);

}  // namespace fluister
