#pragma once

#include <filesystem>

#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

struct HuggingFaceConfig {
  Dimensions dimensions;
  bool ties_embeddings = true;
};

// Reads a config.json, and checks its dimensions.
HuggingFaceConfig read_config(const std::filesystem::path& path);

// Reads `alignment_heads` from the file `name` in `folder`, if there is such a file.
void read_listed_heads(WhisperCheckpoint& checkpoint, const std::filesystem::path& folder, const char* name);

}  // namespace fluister
