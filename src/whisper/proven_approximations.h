#pragma once

#include "runtime/approximations.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// The approximations with which a model has passed the accuracy check. Only those are on by default.
//
// A model is recognized by its weights, in any file format that stores them without loss. A fine-tuned or quantized
// copy is another model, and gets none. Nothing that is stored with the packed weights has a say in this.
Approximations approximations_proven_for(const WhisperCheckpoint& checkpoint);

}  // namespace fluister
