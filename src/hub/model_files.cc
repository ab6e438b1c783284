#include "hub/model_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>

#include "base/errors.h"
#include "base/files.h"
#include "hub/documents.h"
#include "hub/names.h"

namespace fluister::hub {
namespace {

constexpr std::uint64_t kLargestDocument = 16 << 20;

// Follows links, so that a link whose blob is missing does not count.
std::set<std::string> files_in(const std::filesystem::path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.is_regular_file(ignored)) names.insert(entry.path().filename().string());
  }
  return names;
}

}  // namespace

ModelFiles choose_model_files(const std::set<std::string>& available) {
  const auto has = [&](std::string_view name) { return available.contains(std::string(name)); };
  ModelFiles files;
  const auto require_one_of = [&](std::initializer_list<std::string_view> names) {
    const auto found = std::find_if(names.begin(), names.end(), has);
    if (found == names.end()) {
      files.lacking = fmt::format("{}", fmt::join(names, " or "));
    } else {
      files.names.emplace_back(*found);
    }
  };
  // These files are fetched before the weights, so that an interrupted download does not look complete.
  const auto take_if_there = [&](std::string_view name) {
    if (has(name)) files.names.emplace_back(name);
  };

  require_one_of({kConfigFile});
  if (has("model.bin") && !has("model.safetensors") && !has(kIndexFile)) {
    // faster-whisper shares the cache, and would silently run without these files.
    take_if_there("preprocessor_config.json");
    take_if_there("tokenizer.json");
    require_one_of({"vocabulary.json", "vocabulary.txt"});
  } else {
    take_if_there("generation_config.json");
    require_one_of({"vocab.json", "tokenizer.json"});
  }
  require_one_of({"model.safetensors", kIndexFile, "model.bin"});
  return files;
}

std::set<std::string> shard_names(const std::filesystem::path& snapshot) {
  const std::filesystem::path index = snapshot / kIndexFile;
  const auto names = parse_shard_names(read_file(index, kLargestDocument));
  if (!names || names->empty() || !std::all_of(names->begin(), names->end(), is_plain_name)) {
    fail(ErrorKind::bad_model, "{} does not list shards in its own folder. Choose another model.", index.string());
  }
  return *names;
}

bool has_known_config(const std::filesystem::path& snapshot) {
  try {
    return describes_known_model(read_file(snapshot / kConfigFile, kLargestDocument));
  } catch (const Error&) {
    return false;
  }
}

bool is_complete_model(const std::filesystem::path& snapshot) {
  const std::set<std::string> present = files_in(snapshot);
  const ModelFiles files = choose_model_files(present);
  if (!files.lacking.empty()) return false;
  if (files.names.back() != kIndexFile) return true;
  try {
    const std::set<std::string> shards = shard_names(snapshot);
    return std::includes(present.begin(), present.end(), shards.begin(), shards.end());
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> model_file_names(const std::filesystem::path& snapshot) {
  ModelFiles files = choose_model_files(files_in(snapshot));
  if (!files.lacking.empty()) return {};
  if (files.names.back() == kIndexFile && is_complete_model(snapshot)) {
    const std::set<std::string> shards = shard_names(snapshot);
    files.names.insert(files.names.end(), shards.begin(), shards.end());
  }
  return std::move(files.names);
}

}  // namespace fluister::hub
