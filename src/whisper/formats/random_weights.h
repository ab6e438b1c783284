#pragma once

#include <cstdint>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// The tensors of a model of any size, for timing and testing. They take no memory, and keep the size of their inputs.
WhisperCheckpoint::Tensors random_weights(const Dimensions& dimensions, std::uint32_t seed);

}  // namespace fluister
