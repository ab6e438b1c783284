#pragma once

#include <vector>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// The cross-attention heads whose attention follows the speech in time, in sorted order. They come from the model's
// files if those list them, or else from OpenAI's model of the same shape. For any other model, they are the heads from
// the middle layer on.
std::vector<DecoderHead> alignment_heads(const WhisperCheckpoint& model);

// False for such another model, whose alignments are too rough to judge its text by.
bool knows_alignment_heads(const WhisperCheckpoint& model);

}  // namespace fluister
