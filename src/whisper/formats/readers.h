#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "base/files.h"
#include "checkpoint/renaming.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// One reader for each file format. Each gives the guarantees that open_whisper_checkpoint() documents.

WhisperCheckpoint read_ggml(const std::shared_ptr<const InputFile>& file);

// `file` is the model.bin in `folder`.
WhisperCheckpoint read_ctranslate2(const std::filesystem::path& folder, const std::shared_ptr<const InputFile>& file);

// `weights` are the safetensors files in `folder`.
WhisperCheckpoint read_hugging_face(const std::filesystem::path& folder,
                                    const std::vector<std::filesystem::path>& weights);

}  // namespace fluister
