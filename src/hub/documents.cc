#include "hub/documents.h"

#include <nlohmann/json.hpp>

namespace fluister::hub {
namespace {

using Json = nlohmann::json;

template <typename Reader>
auto read_json(std::string_view text, Reader reader) -> std::optional<decltype(reader(Json()))> {
  try {
    return reader(Json::parse(text));
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> parse_commit(std::string_view revision) {
  return read_json(revision, [](const Json& json) { return json.at("sha").get<std::string>(); });
}

std::optional<std::vector<RemoteFile>> parse_files(std::string_view tree) {
  return read_json(tree, [](const Json& json) {
    std::vector<RemoteFile> files;
    for (const Json& entry : json.get_ref<const Json::array_t&>()) {
      if (entry.at("type").get<std::string>() != "file") continue;
      const Json& stored = entry.contains("lfs") && !entry.at("lfs").is_null() ? entry.at("lfs") : entry;
      RemoteFile& file = files.emplace_back();
      entry.at("path").get_to(file.name);
      stored.at("size").get_to(file.size);
      stored.at("oid").get_to(file.hash);
    }
    return files;
  });
}

std::optional<std::set<std::string>> parse_shard_names(std::string_view index) {
  return read_json(index, [](const Json& json) {
    std::set<std::string> names;
    for (const Json& name : json.at("weight_map")) names.insert(name.get<std::string>());
    return names;
  });
}

bool describes_known_model(std::string_view config) {
  const auto is_known = [](const Json& json) {
    return json.contains("suppress_ids") || json.at("model_type") == "whisper" ||
           json.at("model_type") == "parakeet_tdt";
  };
  return read_json(config, is_known).value_or(false);
}

}  // namespace fluister::hub
