#include "model/hugging_face_json.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/file_cursor.h"
#include "model/file_kind.h"
#include "model/model_errors.h"
#include "model/tensor_layout.h"

namespace fluister {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t kLargestJson = std::uint64_t{8} << 20;

Json read_object(const std::filesystem::path& path) {
  const std::string text = read_file(path, kLargestJson);
  Json object = Json::parse(std::string_view(text), nullptr, false);
  if (!object.is_object()) {
    fail(ErrorKind::bad_model, "{} is incomplete, or not part of a model: it is not a JSON object. Download it again.",
         path.string());
  }
  return object;
}

// Null if there is none.
const Json& member(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

// Empty if it is not text.
std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// Nothing unless it is an array of numbers from 0 to 2^63 - 1.
std::optional<Extents> sizes_of(const Json& value) {
  if (!value.is_array()) return std::nullopt;
  Extents sizes;
  for (const Json& size : value) {
    if (!size.is_number_unsigned() || size.get<std::int64_t>() < 0) return std::nullopt;
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

const StoredType* safetensors_type(std::string_view name) {
  if (name == "F32") return &kFloat32;
  if (name == "F16") return &kFloat16;
  if (name == "BF16") return &kBfloat16;
  return nullptr;
}

void require_setting(const Json& config, const char* key, std::string_view expected,
                     const std::filesystem::path& path) {
  const std::string found = text_of(member(config, key));
  if (config.contains(key) && found != expected) {
    fail(ErrorKind::bad_model,
         "{} is not of a Whisper model that fluister runs: its {} is {} but must be '{}'. "
         "Use another model.",
         path.string(), key, quote(found), expected);
  }
}

}  // namespace

HuggingFaceConfig read_config(const std::filesystem::path& path) {
  const Json config = read_object(path);
  require_setting(config, "model_type", "whisper", path);
  require_setting(config, "activation_function", "gelu", path);
  const auto size = [&](const char* key) {
    const Json& value = member(config, key);
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::numeric_limits<int>::max()) {
      fail(ErrorKind::bad_model,
           "{} is not the configuration of a Transformers Whisper model: it gives no size for '{}'. "
           "Use a folder that Transformers saved.",
           path.string(), key);
    }
    return value.get<int>();
  };
  const int width = size("d_model");
  const Dimensions dimensions{
      .vocabulary_size = size("vocab_size"),
      .mel_bins = size("num_mel_bins"),
      .encoder = {size("max_source_positions"), width, size("encoder_attention_heads"), size("encoder_layers")},
      .decoder = {size("max_target_positions"), width, size("decoder_attention_heads"), size("decoder_layers")},
  };
  check_dimensions(dimensions, path);
  const Json& ties = member(config, "tie_word_embeddings");
  return {.dimensions = dimensions, .ties_embeddings = !ties.is_boolean() || ties.get<bool>()};
}

void read_listed_heads(Checkpoint& checkpoint, const std::filesystem::path& folder, const char* name) {
  const auto path = find_file(folder, {name});
  if (!path) return;
  checkpoint.files.push_back(*path);
  const Json config = read_object(*path);
  for (const Json& entry : member(config, "alignment_heads")) {
    const std::optional<Extents> pair = sizes_of(entry);
    if (!pair || pair->size() != 2 || std::max(pair->front(), pair->back()) > std::numeric_limits<int>::max()) {
      fail_damaged(*path, "its alignment_heads are not pairs of a layer and a head");
    }
    checkpoint.listed_heads.push_back({static_cast<int>(pair->front()), static_cast<int>(pair->back())});
  }
}

std::set<std::string> read_shard_names(const std::filesystem::path& path) {
  const Json index = read_object(path);
  std::set<std::string> names;
  for (const Json& value : member(index, "weight_map")) {
    const std::string name = text_of(value);
    const bool has_control = std::any_of(name.begin(), name.end(), [](unsigned char byte) { return byte < ' '; });
    if (name.empty() || has_control || name.find_first_of("/\\") != std::string::npos) {
      fail_damaged(path, fmt::format("{} is not the name of a file beside it", quote(name)));
    }
    names.insert(name);
  }
  if (names.empty()) fail_damaged(path, "it lists no files");
  return names;
}

void read_safetensors_header(const std::shared_ptr<const InputFile>& file, StoredArrays& arrays) {
  FileCursor cursor(*file);
  const auto header_size = cursor.number<std::uint64_t>("the header");
  if (header_size > kLargestJson) {
    fail_damaged(file->path(), fmt::format("its header has {} bytes and the limit is {}", with_commas(header_size),
                                           with_commas(kLargestJson)));
  }
  const Json header = Json::parse(cursor.bytes(header_size, "the header"), nullptr, false);
  if (!header.is_object()) fail_damaged(file->path(), "its header is not a JSON object");

  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name == "__metadata__") continue;
    const std::optional<Extents> shape = sizes_of(member(entry, "shape"));
    const std::optional<Extents> range = sizes_of(member(entry, "data_offsets"));
    if (!shape || !range || range->size() != 2) {
      fail_damaged(file->path(), fmt::format("tensor {} has no shape or no place", quote(name)));
    }
    StoredArray array{.name = name,
                      .file = file,
                      .offset = cursor.position() + range->front(),
                      .type = safetensors_type(text_of(member(entry, "dtype"))),
                      .shape = *shape};
    if (array.type != nullptr && array.checked_size() != static_cast<std::uint64_t>(range->back() - range->front())) {
      fail_damaged(file->path(), fmt::format("the size of tensor {} does not fit its shape", quote(name)));
    }
    add_array(arrays, std::move(array));
  }
}

}  // namespace fluister
