#include "whisper/formats/hugging_face_config.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "checkpoint/file_kind.h"
#include "checkpoint/json_files.h"
#include "checkpoint/model_errors.h"
#include "whisper/formats/tensor_layout.h"

namespace fluister {
namespace {

using Json = nlohmann::json;

void require_setting(const Json& config, const char* key, std::string_view expected,
                     const std::filesystem::path& path) {
  const std::string found = json_text(json_member(config, key));
  if (config.contains(key) && found != expected) {
    fail(ErrorKind::bad_model,
         "{} is not of a Whisper model that fluister runs: its {} is {} but must be '{}'. "
         "Use another model.",
         path.string(), key, quote(found), expected);
  }
}

}  // namespace

HuggingFaceConfig read_config(const std::filesystem::path& path) {
  const Json config = read_json_object(path);
  require_setting(config, "model_type", "whisper", path);
  require_setting(config, "activation_function", "gelu", path);
  const auto size = [&](const char* key) {
    const Json& value = json_member(config, key);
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
  const Json& ties = json_member(config, "tie_word_embeddings");
  return {.dimensions = dimensions, .ties_embeddings = !ties.is_boolean() || ties.get<bool>()};
}

void read_listed_heads(WhisperCheckpoint& checkpoint, const std::filesystem::path& folder, const char* name) {
  const auto path = find_file(folder, {name});
  if (!path) return;
  checkpoint.files.push_back(*path);
  const Json config = read_json_object(*path);
  for (const Json& entry : json_member(config, "alignment_heads")) {
    const std::optional<Extents> pair = json_sizes(entry);
    if (!pair || pair->size() != 2 || std::max(pair->front(), pair->back()) > std::numeric_limits<int>::max()) {
      fail_damaged(*path, "its alignment_heads are not pairs of a layer and a head");
    }
    checkpoint.listed_heads.push_back({static_cast<int>(pair->front()), static_cast<int>(pair->back())});
  }
}

}  // namespace fluister
