#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "model/checkpoint.h"
#include "model/stored_array.h"

namespace fluister {

struct HuggingFaceConfig {
  Dimensions dimensions;
  bool ties_embeddings = true;
};

// Reads a config.json, and checks its dimensions.
HuggingFaceConfig read_config(const std::filesystem::path& path);

// Reads `alignment_heads` from the file `name` in `folder`, if there is such a file.
void read_listed_heads(Checkpoint& checkpoint, const std::filesystem::path& folder, const char* name);

// The names of the files that a model.safetensors.index.json lists.
std::set<std::string> read_shard_names(const std::filesystem::path& path);

// Adds the tensors of a safetensors file. One whose type we cannot read has none, and only its name.
void read_safetensors_header(const std::shared_ptr<const InputFile>& file, StoredArrays& arrays);

}  // namespace fluister
