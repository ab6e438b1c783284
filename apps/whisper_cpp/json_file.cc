#include <cmath>
#include <nlohmann/json.hpp>

#include "engine_lines.h"
#include "output_files.h"

namespace fluister::whisper_cpp {
namespace {

using Json = nlohmann::ordered_json;

// Any other format counts as f16.
int file_type_of(std::string_view format) {
  constexpr std::pair<std::string_view, int> kTypes[] = {{"f32", 0},   {"q4_0", 2},  {"q4_1", 3},  {"q8_0", 7},
                                                         {"q5_0", 8},  {"q5_1", 9},  {"q2_K", 10}, {"q3_K", 11},
                                                         {"q4_K", 12}, {"q5_K", 13}, {"q6_K", 14}};
  for (const auto& [name, code] : kTypes) {
    if (format.ends_with(name)) return code;
  }
  return 1;
}

const char* size_of(int encoder_layers) {
  for (const auto& [layers, name] : {std::pair{4, "tiny"}, {6, "base"}, {12, "small"}, {24, "medium"}, {32, "large"}}) {
    if (layers == encoder_layers) return name;
  }
  return "unknown";
}

Json json_of(const ModelInfo& model) {
  const auto stack = [&](int positions, int layers) {
    return Json{{"ctx", positions}, {"state", model.width}, {"head", model.heads}, {"layer", layers}};
  };
  return {{"type", size_of(model.encoder_layers)},
          {"multilingual", model.multilingual},
          {"vocab", model.vocabulary_size},
          {"audio", stack(model.encoder_positions, model.encoder_layers)},
          {"text", stack(model.decoder_positions, model.decoder_layers)},
          {"mels", model.mel_bins},
          {"ftype", file_type_of(model.format)}};
}

void add_times(Json& json, std::int64_t start, std::int64_t end) {
  json["timestamps"] = {{"from", timestamp(start, ',')}, {"to", timestamp(end, ',')}};
  json["offsets"] = {{"from", 10 * start}, {"to", 10 * end}};
}

Json json_of(const Entry& entry, const CliSettings& settings) {
  Json json;
  add_times(json, entry.start, entry.end);
  json["text"] = entry.text;
  for (const EntryToken& token : settings.outputs.full_json ? entry.tokens : std::vector<EntryToken>()) {
    Json& own = json["tokens"].emplace_back();
    own["text"] = token.text;
    add_times(own, token.start, token.end);
    own["id"] = token.id;
    own["p"] = std::round(token.probability * 1e6) / 1e6;
    own["t_dtw"] = settings.dtw.empty() || token.is_special ? -1 : token.end;
  }
  if (entry.speaker) json["speaker"] = std::string(1, *entry.speaker);
  if (settings.options.speaker_turns) json["speaker_turn_next"] = entry.speaker_turn;
  return json;
}

}  // namespace

std::string format_json(const Outcome& outcome) {
  const CliSettings& settings = outcome.settings;
  Json json = {{"systeminfo", system_info(outcome.model)},
               {"model", json_of(outcome.model.info())},
               {"params",
                {{"model", settings.engine.model},
                 {"language", settings.language},
                 {"translate", settings.options.task == Task::translate}}},
               {"result", {{"language", outcome.language}}},
               {"transcription", Json::array()}};
  for (const Entry& entry : outcome.entries) json["transcription"].push_back(json_of(entry, settings));
  // Buzz reads the bytes of tokens, so they must not become \u escapes.
  return json.dump(1, '\t', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

}  // namespace fluister::whisper_cpp
