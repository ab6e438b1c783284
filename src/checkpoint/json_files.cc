#include "checkpoint/json_files.h"

#include "base/errors.h"
#include "base/files.h"

namespace fluister {

nlohmann::json read_json_object(const std::filesystem::path& path) {
  const std::string text = read_file(path, kMaxJsonBytes);
  nlohmann::json object = nlohmann::json::parse(std::string_view(text), nullptr, false);
  if (!object.is_object()) {
    fail(ErrorKind::bad_model, "{} is incomplete, or not part of a model: it is not a JSON object. Download it again.",
         path.string());
  }
  return object;
}

const nlohmann::json& json_member(const nlohmann::json& object, const char* key) {
  static const nlohmann::json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string json_text(const nlohmann::json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::optional<Extents> json_sizes(const nlohmann::json& value) {
  if (!value.is_array()) return std::nullopt;
  Extents sizes;
  for (const nlohmann::json& size : value) {
    if (!size.is_number_unsigned() || size.get<std::int64_t>() < 0) return std::nullopt;
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

}  // namespace fluister
