#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/files.h"
#include "whisper/formats/whisper_checkpoint.h"

namespace fluister {

// One reader for each file format. Each gives the guarantees that open_whisper_checkpoint() documents.

WhisperCheckpoint read_ggml(const std::shared_ptr<const InputFile>& file);

// `file` is the model.bin in `folder`.
WhisperCheckpoint read_ctranslate2(const std::filesystem::path& folder, const std::shared_ptr<const InputFile>& file);

// `weights` are the safetensors files in `folder`.
WhisperCheckpoint read_hugging_face(const std::filesystem::path& folder,
                                    const std::vector<std::filesystem::path>& weights);

// rename_tensor() turns openai/whisper's name for a tensor into a format's own name. It applies the renamings in order,
// and each replaces only its first match.
using Renaming = std::pair<std::string_view, std::string_view>;
inline std::string rename_tensor(std::string name, std::span<const Renaming> renamings) {
  for (const auto& [part, replacement] : renamings) {
    const std::size_t start = name.find(part);
    if (start != std::string::npos) name.replace(start, part.size(), replacement);
  }
  return name;
}

}  // namespace fluister
