#pragma once

#include <filesystem>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// Fills `checkpoint.vocabulary`, by its dimensions, from the first of these in `folder`: vocab.json, vocabulary.json,
// vocabulary.txt, tokenizer.json.
void read_vocabulary(WhisperCheckpoint& checkpoint, const std::filesystem::path& folder);

}  // namespace fluister
