#include "server/transcript_reader.h"

#include <fstream>

#include "server/replies.h"

namespace fluister::server {
namespace {

constexpr std::uintmax_t kMaxTranscriptBytes = 32'000'000;

double time_of(const Json& json, const char* key) {
  const double seconds = json.at(key);
  if (seconds < 0 || seconds > 1e7)
    throw Refusal(400, "invalid_transcript", fmt::format("{} is not a valid time in a recording.", seconds), "file");
  return seconds;
}

// Reads the number of a track or a channel.
std::optional<int> number_of(const Json& json, const char* key) {
  if (!json.contains(key)) return std::nullopt;
  const double number = json.at(key);
  if (number < 0 || number > 1e4)
    throw Refusal(400, "invalid_transcript", fmt::format("{} is not a valid {}.", number, key), "file");
  return static_cast<int>(number);
}

Segment segment_of(const Json& json) {
  Segment segment = {.seek = json.value("seek", 0),
                     .start = time_of(json, "start"),
                     .end = time_of(json, "end"),
                     .text = json.at("text"),
                     .tokens = json.value("tokens", std::vector<Token>()),
                     .temperature = json.value("temperature", 0.0),
                     .average_log_probability = json.value("avg_logprob", 0.0),
                     .compression_ratio = json.value("compression_ratio", 0.0),
                     .no_speech_probability = json.value("no_speech_prob", 0.0),
                     .language = json.value("language", "")};
  segment.speaker_turn = json.value("speaker_turn", false);
  segment.speaker = json.value("speaker", "");
  segment.channel = number_of(json, "channel");
  segment.track = number_of(json, "track");
  if (!json.contains("words")) return segment;
  for (const Json& word : json.at("words"))
    segment.words.push_back(
        {word.at("word"), time_of(word, "start"), time_of(word, "end"), word.value("probability", 1.0)});
  return segment;
}

Doubt doubt_of(const Json& json) {
  Doubt doubt = {.start = time_of(json, "start"), .end = time_of(json, "end"), .left_out = json.value("left_out", "")};
  doubt.channel = number_of(json, "channel");
  doubt.language = json.value("language", "");
  doubt.track = number_of(json, "track");
  for (std::size_t reason = 0; reason < kReasonNames.size(); ++reason) {
    if (json.at("reason") == kReasonNames.at(reason)) doubt.reason = static_cast<Doubt::Reason>(reason);
  }
  return doubt;
}

}  // namespace

Transcript read_transcript(const std::filesystem::path& path) try {
  if (std::filesystem::file_size(path) > kMaxTranscriptBytes)
    throw Refusal(413, "file_too_large", fmt::format("A transcript may have at most {} bytes.", kMaxTranscriptBytes),
                  "file");
  // Copying a JSON value is recursive, so deep nesting could overflow the stack.
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    return depth < 16 ? true
                      : throw Refusal(400, "invalid_transcript",
                                      "The file is not a transcript: it is nested too deeply.", "file");
  };
  Json json = Json::parse(std::ifstream(path, std::ios::binary), limit_depth);
  Transcript transcript = {.language = json.value("language", ""),
                           .duration = json.value("duration", 0.0),
                           .skipped = json.value("skipped", 0.0),
                           .placement = {json.value("/placement/encode"_json_pointer, ""),
                                         json.value("/placement/decode"_json_pointer, "")}};
  for (const Json& segment : json.at("segments")) {
    transcript.segments.push_back(segment_of(segment));
    transcript.segments.back().id = static_cast<int>(transcript.segments.size()) - 1;
    transcript.text += transcript.segments.back().text;
  }
  for (const Json& doubt : json["doubts"]) transcript.doubts.push_back(doubt_of(doubt));
  for (const Json& turn : json["turns"])
    transcript.turns.push_back({time_of(turn, "start"), time_of(turn, "end"), turn.at("speaker")});
  return transcript;
} catch (const Json::exception& error) {
  throw Refusal(400, "invalid_transcript", fmt::format("The file is not a transcript in JSON: {}", error.what()),
                "file");
}

}  // namespace fluister::server
