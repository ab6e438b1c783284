#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "checkpoint/file_kind.h"

namespace fluister {

// The files that hold a model's weights.
struct WeightFiles {
  FileKind kind;
  std::filesystem::path folder;                // Where the model's configuration and vocabulary are looked for.
  std::vector<std::filesystem::path> paths;    // Several only for safetensors that are split into shards.
  std::optional<std::filesystem::path> index;  // The file that lists those shards.
};

// `path` is a model's folder, or one of its weight files. Throws if it holds no weights in a format that we read.
WeightFiles find_weight_files(const std::filesystem::path& path);

}  // namespace fluister
