#pragma once

#include <filesystem>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// Fills `checkpoint.vocabulary` from the first of these files in `folder`: vocab.json, vocabulary.json, vocabulary.txt,
// tokenizer.json. The checkpoint's dimensions must be set.
void read_vocabulary(WhisperCheckpoint& checkpoint, const std::filesystem::path& folder);

}  // namespace fluister
