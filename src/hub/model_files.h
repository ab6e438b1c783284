#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Which of a repository's files make a model.
namespace fluister::hub {

inline constexpr std::string_view kConfigFile = "config.json";
inline constexpr std::string_view kIndexFile = "model.safetensors.index.json";

struct ModelFiles {
  // In the order in which to fetch them. Shards are not among them: the index, which comes last, names those.
  std::vector<std::string> names;
  std::string lacking;  // What a model needs and is not available. Empty if nothing is.
};

ModelFiles choose_model_files(const std::set<std::string>& available);

// The shards that the index in `snapshot` names. Throws if it is damaged, or a name leads out of the folder.
std::set<std::string> shard_names(const std::filesystem::path& snapshot);

bool has_whisper_config(const std::filesystem::path& snapshot);
bool is_complete_model(const std::filesystem::path& snapshot);

// The files of the model in `snapshot`. Empty if it lacks one, except that shards are left out unless all are there.
std::vector<std::string> model_file_names(const std::filesystem::path& snapshot);

}  // namespace fluister::hub
