#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "checkpoint/stored_array.h"

namespace fluister {

// The names of the files that a model.safetensors.index.json lists.
std::set<std::string> read_shard_names(const std::filesystem::path& path);

// Adds the tensors of a safetensors file to `arrays`. A tensor whose data type we cannot read gets a null type.
void read_safetensors_header(const std::shared_ptr<const InputFile>& file, StoredArrays& arrays);

// The tensors of all shards of a model.
StoredArrays read_safetensors(const std::vector<std::filesystem::path>& paths);

}  // namespace fluister
