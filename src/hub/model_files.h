#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Decides which of a repository's files a model needs.
namespace fluister::hub {

inline constexpr std::string_view kConfigFile = "config.json";
inline constexpr std::string_view kIndexFile = "model.safetensors.index.json";

struct ModelFiles {
  // The files in download order. Shards are not included: the last file is then the index, which names them.
  std::vector<std::string> names;
  std::string lacking;  // Names a required file that is not available. Empty if none is missing.
};

ModelFiles choose_model_files(const std::set<std::string>& available);

// Returns the shards that the index in `snapshot` names. Throws if the index is damaged, or if a name points outside
// the folder.
std::set<std::string> shard_names(const std::filesystem::path& snapshot);

bool has_known_config(const std::filesystem::path& snapshot);
bool is_complete_model(const std::filesystem::path& snapshot);

// Returns the files of the model in `snapshot`, or nothing if one is missing. A missing shard is the exception: the
// list is then returned without any shards.
std::vector<std::string> model_file_names(const std::filesystem::path& snapshot);

}  // namespace fluister::hub
