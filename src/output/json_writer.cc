#include "output/json_writer.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "fluister/live.h"
#include "output/escapes.h"

namespace fluister {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json) {
  return escape_json_controls(json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace));
}

Json json_of(const std::vector<TimedText>& words) {
  Json json = Json::array();
  for (const TimedText& word : words)
    json.push_back({{"word", word.text}, {"start", word.start}, {"end", word.end}, {"probability", word.probability}});
  return json;
}

Json json_of(const Segment& segment, bool has_words, bool has_language) {
  Json json = {{"id", segment.id},
               {"seek", segment.seek},
               {"start", segment.start},
               {"end", segment.end},
               {"text", segment.text},
               {"tokens", segment.tokens},
               {"temperature", segment.temperature},
               {"avg_logprob", segment.average_log_probability},
               {"compression_ratio", segment.compression_ratio},
               {"no_speech_prob", segment.no_speech_probability}};
  if (has_words) json["words"] = json_of(segment.words);
  if (has_language && !segment.language.empty()) json["language"] = segment.language;
  if (segment.track) json["track"] = *segment.track;
  if (segment.channel) json["channel"] = *segment.channel;
  if (!segment.speaker.empty()) {
    json["speaker"] = segment.speaker;
    for (std::size_t i = 0; i < segment.words.size(); ++i) json["words"][i]["speaker"] = segment.speaker;
  }
  if (segment.starts_paragraph) json["paragraph"] = true;
  if (segment.speaker_turn) json["speaker_turn"] = true;
  return json;
}

Json json_of(const Doubt& doubt) {
  Json json = {{"start", doubt.start}, {"end", doubt.end}, {"reason", reason_name(doubt.reason)}};
  if (!doubt.left_out.empty()) json["left_out"] = doubt.left_out;
  if (!doubt.language.empty()) json["language"] = doubt.language;
  if (doubt.track) json["track"] = *doubt.track;
  if (doubt.channel) json["channel"] = *doubt.channel;
  return json;
}

}  // namespace

std::string format_json(const Transcript& transcript) {
  Json json = {{"text", transcript.text},
               {"segments", Json::array()},
               {"language", transcript.language},
               {"duration", transcript.duration},
               {"placement", {{"encode", transcript.placement.encode}, {"decode", transcript.placement.decode}}},
               {"skipped", transcript.skipped},
               {"doubts", Json::array()}};
  const bool has_words = std::any_of(transcript.segments.begin(), transcript.segments.end(),
                                     [](const Segment& segment) { return !segment.words.empty(); });
  const bool is_mixed = std::ranges::any_of(transcript.segments, [&](const Segment& segment) {
    return !segment.language.empty() && segment.language != transcript.language;
  });
  for (const Segment& segment : transcript.segments) json["segments"].push_back(json_of(segment, has_words, is_mixed));
  for (const Doubt& doubt : transcript.doubts) json["doubts"].push_back(json_of(doubt));
  for (const auto& [start, end, speaker] : transcript.turns)
    json["turns"].push_back({{"start", start}, {"end", end}, {"speaker", speaker}});
  if (!transcript.is_complete()) json["status"] = "incomplete";
  json["version"] = kTranscriptVersion;
  return dump(json) + '\n';
}

std::string format_live_update(const LiveUpdate& update) {
  return dump({{"type", "update"},
               {"committed", json_of(update.committed)},
               {"provisional", json_of(update.provisional)},
               {"ends_utterance", update.ends_utterance},
               {"language", update.language},
               {"heard", update.heard},
               {"behind", update.behind}});
}

std::string quote_for_json(std::string_view text) { return dump(text); }

}  // namespace fluister
