#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Parsers for the JSON that the hub serves. Each returns nothing if the JSON has an unexpected structure. None of them
// validates the names that it returns.
namespace fluister::hub {

struct RemoteFile {
  std::string name;
  std::uint64_t size = 0;
  // The SHA-256 of a file in Git LFS, or else git's SHA-1. It also names the file's blob in the cache.
  std::string hash;
};

std::optional<std::string> parse_commit(std::string_view revision);
std::optional<std::vector<RemoteFile>> parse_files(std::string_view tree);
std::optional<std::set<std::string>> parse_shard_names(std::string_view index);

// Whether `config` is the config.json of a Whisper model, for Transformers or CTranslate2.
bool describes_known_model(std::string_view config);

}  // namespace fluister::hub
