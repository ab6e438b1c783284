#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "fluister/output.h"
#include "output/json_writer.h"
#include "output/word_timing.h"
#include "text/trim.h"
#include "text/words.h"

namespace fluister {
namespace {

constexpr double kMaxTranscriptSeconds = 1e7;
constexpr int kMaxJsonDepth = 16;

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

class TranscriptReader {
 public:
  using Json = nlohmann::json;

  explicit TranscriptReader(std::string_view name) : name_(name) {}

  Transcript read(std::string_view text, const std::function<void(std::string_view)>& on_warning) try {
    // Copying a JSON value is recursive, so deep nesting could overflow the stack.
    const Json json = Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
      if (depth > kMaxJsonDepth) refuse("it is nested too deeply");
      return true;
    });
    if (!json.is_object() || !json.contains("segments")) refuse("it has no \"segments\"");
    if (const int version = json.value("version", 1); version > kTranscriptVersion)
      refuse(fmt::format("its format has the version {}, and this fluister knows only {}. Update fluister", version,
                         kTranscriptVersion));

    Transcript transcript = {.language = optional(json, "language", std::string(kUnknownLanguage)),
                             .skipped = optional(json, "skipped", 0.0),
                             .placement = {json.value("/placement/encode"_json_pointer, ""),
                                           json.value("/placement/decode"_json_pointer, "")}};
    for (const Json& segment : list(json, "segments")) {
      place_ = fmt::format("segment {}: ", transcript.segments.size());
      transcript.segments.push_back(segment_of(segment, transcript));
      const std::string& own = transcript.segments.back().text;
      const bool needs_space =
          transcript.segments.size() > 1 && lacks_space_between(transcript.segments.rbegin()[1].text, own);
      transcript.text += (needs_space ? " " : "") + own;
      transcript.duration = std::max(transcript.duration, transcript.segments.back().end);
    }
    place_.clear();
    if (json.contains("duration")) transcript.duration = time_of(json, "duration");
    for (const Json& doubt : list(json, "doubts")) transcript.doubts.push_back(doubt_of(doubt));
    for (const Json& turn : list(json, "turns"))
      transcript.turns.push_back({time_of(turn, "start"), time_of(turn, "end"), turn.at("speaker")});

    const std::string whole = optional(json, "text", transcript.text);
    if (without_spaces(whole) == without_spaces(transcript.text)) {
      transcript.text = whole;
    } else if (without_spaces(whole) != without_spaces(uncorrected_)) {
      say(on_warning,
          "In {}, the \"text\" of the whole transcript differs from that of its segments. The segments are used.",
          name_);
    }
    return transcript;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    refuse(plain_line(message.substr(message.find(']') + 1)));
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail(ErrorKind::invalid_argument, "{} is not a transcript in JSON: {}{}.", name_, place_, cause);
  }

  template <typename Value>
  static Value optional(const Json& json, const char* key, const Value& otherwise) {
    return json.contains(key) && !json[key].is_null() ? json[key].get<Value>() : otherwise;
  }

  const Json& list(const Json& json, const char* key) const {
    static const Json none = Json::array();
    if (!json.contains(key) || json[key].is_null()) return none;
    if (!json[key].is_array()) refuse(fmt::format("\"{}\" is not a list", key));
    return json[key];
  }

  double time_of(const Json& json, const char* key) const {
    if (!json.at(key).is_number()) refuse(fmt::format("\"{}\" must be a number of seconds", key));
    const double seconds = json.at(key);
    if (seconds < 0 || seconds > kMaxTranscriptSeconds)
      refuse(fmt::format("{} is not a valid time in a recording", seconds));
    return seconds;
  }

  // Reads the number of a track or a channel.
  std::optional<int> number_of(const Json& json, const char* key) const {
    if (!json.contains(key) || json[key].is_null()) return std::nullopt;
    const double number = json.at(key);
    if (number < 0 || number > 1e4) refuse(fmt::format("{} is not a valid {}", number, key));
    return static_cast<int>(number);
  }

  Segment segment_of(const Json& json, const Transcript& transcript) {
    Segment segment = {
        .id = static_cast<int>(transcript.segments.size()),
        .seek = optional<std::int64_t>(json, "seek", 0),
        .start = time_of(json, "start"),
        .end = time_of(json, "end"),
        .text = json.at("text"),
        .tokens = optional(json, "tokens", std::vector<Token>()),
        .temperature = optional(json, "temperature", 0.0),
        .average_log_probability = optional(json, "avg_logprob", 0.0),
        .compression_ratio = optional(json, "compression_ratio", 0.0),
        .no_speech_probability = optional(json, "no_speech_prob", 0.0),
        .language = optional(json, "language", transcript.language == kUnknownLanguage ? "" : transcript.language),
        .speaker_turn = optional(json, "speaker_turn", false),
        .channel = number_of(json, "channel"),
        .track = number_of(json, "track"),
        .speaker = optional(json, "speaker", std::string()),
        .starts_paragraph = optional(json, "paragraph", false)};
    std::string spoken;
    for (const Json& word : list(json, "words")) {
      segment.words.push_back(
          {word.at("word"), time_of(word, "start"), time_of(word, "end"), optional(word, "probability", 1.0)});
      spoken += segment.words.back().text;
    }
    uncorrected_ += segment.words.empty() ? segment.text : spoken;
    if (segment.words.empty() || trim(spoken) == trim(segment.text)) return segment;
    segment.words = timed_anew(segment);
    segment.tokens.clear();
    return segment;
  }

  Doubt doubt_of(const Json& json) const {
    const auto reason = std::ranges::find(kReasonNames, json.at("reason").get<std::string>());
    if (reason == kReasonNames.end()) refuse("a doubt has an unknown reason");
    return {.start = time_of(json, "start"),
            .end = time_of(json, "end"),
            .reason = static_cast<Doubt::Reason>(reason - kReasonNames.begin()),
            .left_out = json.value("left_out", ""),
            .channel = number_of(json, "channel"),
            .track = number_of(json, "track"),
            .language = json.value("language", "")};
  }

  std::string_view name_;
  std::string place_;
  std::string uncorrected_;  // The text that the words spell.
};

}  // namespace

Transcript parse_transcript(std::string_view json, std::string_view name,
                            const std::function<void(std::string_view)>& on_warning) {
  return TranscriptReader(name).read(json, on_warning);
}

}  // namespace fluister
