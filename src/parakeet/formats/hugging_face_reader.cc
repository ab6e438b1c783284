#include <limits>

#include "checkpoint/json_files.h"
#include "checkpoint/model_errors.h"
#include "checkpoint/safetensors.h"
#include "parakeet/formats/readers.h"

namespace fluister::parakeet {
namespace {

using Json = nlohmann::json;

// One object of config.json.
struct Settings {
  const Json& json;
  const std::filesystem::path& path;

  int size_of(const Json& value, const char* key) const {
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::numeric_limits<int>::max())
      fail_damaged(path, fmt::format("it gives no size for '{}'", key));
    return value.get<int>();
  }
  int size(const char* key) const { return size_of(json_member(json, key), key); }

  // Transformers' default for each of these is true.
  bool is_on(const char* key) const { return json_member(json, key) != false; }

  void expect(const char* key, const Json& expected) const {
    if (const Json& found = json_member(json, key); !found.is_null() && found != expected) {
      fail(ErrorKind::bad_model,
           "{} is not of a Parakeet model that fluister runs: its {} must be {}. Use a TDT model such as parakeet.",
           path.string(), key, expected.dump());
    }
  }
};

void read_config(const std::filesystem::path& path, ParakeetCheckpoint& checkpoint) {
  const Json json = read_json_object(path);
  const Settings model = {json, path};
  const Settings encoder = {json_member(json, "encoder_config"), path};
  model.expect("model_type", "parakeet_tdt");
  Dimensions& size = checkpoint.dimensions = {
      .mel_bins = encoder.size("num_mel_bins"),
      .subsampling_layers = layers_for_subsampling(encoder.size("subsampling_factor")),
      .subsampling_channels = encoder.size("subsampling_conv_channels"),
      .layers = encoder.size("num_hidden_layers"),
      .width = encoder.size("hidden_size"),
      .heads = encoder.size("num_attention_heads"),
      .feed_forward_width = encoder.size("intermediate_size"),
      .convolution_taps = encoder.size("conv_kernel_size"),
      .decoder_layers = model.size("num_decoder_layers"),
      .decoder_width = model.size("decoder_hidden_size"),
      .text_tokens = model.size("vocab_size") - 1,
      .max_tokens_per_row = model.size("max_symbols_per_step"),
  };
  for (const Json& duration : json_member(json, "durations"))
    size.durations.push_back(model.size_of(duration, "durations"));
  check_dimensions(size, path);
  model.expect("blank_token_id", size.blank());
  model.expect("hidden_act", "relu");
  encoder.expect("hidden_act", "silu");
  encoder.expect("subsampler_hidden_act", "relu");
  encoder.expect("subsampling_conv_stride", 2);
  checkpoint.has_attention_biases = encoder.is_on("attention_bias");
  checkpoint.has_convolution_biases = encoder.is_on("convolution_bias");
  checkpoint.scales_input = encoder.is_on("scale_input");
}

// A BPE vocabulary maps pieces to ids. A Unigram vocabulary lists pieces with their scores.
std::vector<std::string> read_pieces(const std::filesystem::path& path, std::size_t count) {
  const Json json = read_json_object(path);
  const Json& vocabulary = json_member(json_member(json, "model"), "vocab");
  std::vector<std::string> pieces(count);
  const auto add = [&](const Json& id, const std::string& piece) {
    if (id.is_number_unsigned() && id.get<std::uint64_t>() < count) pieces[id.get<std::size_t>()] = piece;
  };
  std::size_t index = 0;
  for (const auto& [key, value] : vocabulary.items())
    value.is_array() && !value.empty() ? add(index++, json_text(value.front())) : add(value, key);
  for (const Json& token : json_member(json, "added_tokens"))
    add(json_member(token, "id"), json_text(json_member(token, "content")));
  if (const auto missing = std::ranges::find(pieces, ""); missing != pieces.end())
    fail_damaged(path, fmt::format("it lacks token {} of the model's {}", missing - pieces.begin(), count));
  return pieces;
}

}  // namespace

// A damaged config.json is left for Whisper's reader to report.
bool is_hugging_face_parakeet(const std::filesystem::path& folder) try {
  return json_text(json_member(read_json_object(folder / "config.json"), "model_type")).starts_with("parakeet");
} catch (const Error&) {
  return false;
}

ParakeetCheckpoint read_hugging_face(const WeightFiles& files) {
  ParakeetCheckpoint checkpoint = {{.format = "safetensors", .files = files.paths}};
  read_config(checkpoint.files.emplace_back(files.folder / "config.json"), checkpoint);
  bind_tensors(checkpoint, read_safetensors(files.paths), std::identity());
  const auto tokenizer = find_file(files.folder, {"tokenizer.json"});
  if (!tokenizer) {
    fail(ErrorKind::bad_model, "{} is incomplete: it has no tokenizer.json. Download the model's whole folder.",
         files.folder.string());
  }
  checkpoint.pieces = read_pieces(checkpoint.files.emplace_back(*tokenizer), checkpoint.dimensions.text_tokens);
  if (files.index) checkpoint.files.push_back(*files.index);
  return checkpoint;
}

}  // namespace fluister::parakeet
