#include <cmath>
#include <nlohmann/json.hpp>

#include "engine_lines.h"
#include "file_contents.h"
#include "whisper_cpp_adapter/model_numbers.h"

namespace fluister::whisper_cpp {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const ModelInfo& model) {
  const auto stack = [&](int positions, int layers) {
    return Json{{"ctx", positions}, {"state", model.width}, {"head", model.heads}, {"layer", layers}};
  };
  return {{"type", kModelSizes[size_number_of(model.encoder_layers)].name},
          {"multilingual", model.multilingual},
          {"vocab", model.vocabulary_size},
          {"audio", stack(model.encoder_positions, model.encoder_layers)},
          {"text", stack(model.decoder_positions, model.decoder_layers)},
          {"mels", model.mel_bins},
          // A format that whisper.cpp has no number for is reported as f16.
          {"ftype", file_type_of(model.format).value_or(1)}};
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
  // The app Buzz parses the raw bytes of tokens, so they must not become \u escapes.
  return json.dump(1, '\t', /*ensure_ascii=*/false, Json::error_handler_t::replace) + '\n';
}

}  // namespace fluister::whisper_cpp
