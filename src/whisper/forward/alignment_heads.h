#pragma once

#include <vector>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// The cross-attention heads that follow the speech in time, in order: those that the model's files list, or else those
// of OpenAI's model of the same shape, or else heads from the middle layer on.
std::vector<DecoderHead> alignment_heads(const WhisperCheckpoint& model);

}  // namespace fluister
