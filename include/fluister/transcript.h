#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fluister/export.h"

namespace fluister {

using Token = std::int32_t;

// The ids that follow the ordinary tokens.
struct SpecialTokens {
  Token end_of_text = 0;
  Token start_of_transcript = 0;
  Token first_language = 0;  // The others follow in the order of languages.h.
  int language_count = 0;
  Token translate = 0;
  Token transcribe = 0;
  Token start_of_lm = 0;
  Token start_of_previous = 0;
  Token no_speech = 0;
  Token no_timestamps = 0;
  Token first_timestamp = 0;  // 0.00 s; each next one is 0.02 s later.
};

// All times are seconds on the file's timeline.
struct TimeRange {
  double start = 0;
  double end = 0;
};

// A word, with the space before it and the punctuation around it; or one token.
struct TimedText {
  std::string text;  // Valid UTF-8.
  double start = 0;
  double end = 0;
  double probability = 0;  // In the search that chose it. A word has the mean of its tokens.
};

struct LanguageProbability {
  std::string code;
  double probability = 0;
};

// The first fields are those of an openai/whisper segment.
struct Segment {
  int id = 0;
  std::int64_t seek = 0;  // Where its window starts, in units of 10 ms.
  double start = 0;
  double end = 0;
  std::string text;           // Valid UTF-8, with the leading space that the model gave. May be empty.
  std::vector<Token> tokens;  // Timestamp tokens included.
  double temperature = 0;
  double average_log_probability = 0;
  double compression_ratio = 0;
  double no_speech_probability = 0;

  // One for each token. A character belongs to the token with its first byte, and special tokens have no text.
  // Without word times, all have the segment's times.
  std::vector<TimedText> token_details;
  std::vector<TimedText> words;  // With word times. Together they are `text`, from `start` to `end`.
  std::string language;          // A code.
  bool speaker_turn = false;     // Whether someone else speaks next. See TranscribeOptions::speaker_turns.
  std::optional<int> channel;    // Set by merge_channels().
  std::optional<int> track;      // Set by merge_tracks().
};

// A part of a transcript that someone should check.
struct Doubt {
  enum class Reason {
    no_words,         // Speech was heard, but got no sure words.
    no_speech,        // The model gave words where no speech was heard.
    repetition,       // Every try gave text that repeats itself.
    low_probability,  // Every try gave improbable text.
    lost_audio,       // The file is damaged or cut short here, so its sound could not be read.
  };

  double start = 0;
  double end = 0;
  Reason reason = Reason::no_words;
  std::string left_out;  // Text that the model gave here, but that is in no segment.
  std::optional<int> channel;
  std::optional<int> track;
};

// In the order of Doubt::Reason.
inline constexpr std::array kReasonNames = {"no_words", "no_speech", "repetition", "low_probability", "lost_audio"};

constexpr const char* reason_name(Doubt::Reason reason) { return kReasonNames.at(static_cast<std::size_t>(reason)); }

// The names of devices. Where two shared the work or one took over, both, in the order of their first windows:
// "onednn:gpu+cpu".
struct Placement {
  std::string encode;
  std::string decode;
};

struct Transcript {
  std::string text;
  std::vector<Segment> segments;
  std::string language;  // A code such as "nl".
  double duration = 0;   // Seconds of audio; with clips, up to the end of the last.
  double skipped = 0;    // Seconds of those in which voice detection heard no speech, and the model did not listen.
  Placement placement;   // What the text was made on.
  std::vector<Doubt> doubts;  // In order of time.

  // The spans of the doubts whose reason is lost_audio. The end of a file that was cut short lies after `duration`.
  // That span has no length if the file does not say how much is missing.
  std::vector<TimeRange> lost_spans() const {
    std::vector<TimeRange> spans;
    for (const Doubt& doubt : doubts) {
      if (doubt.reason == Doubt::Reason::lost_audio) spans.push_back({doubt.start, doubt.end});
    }
    return spans;
  }
  // False if half a second or more of the sound could not be read.
  bool is_complete() const { return lost_spans().empty(); }
};

// The transcripts of a recording's channels as one, in order of time. Segments and doubts get their channel's number.
FLUISTER_API Transcript merge_channels(std::vector<Transcript> channels);
// Likewise for all sound tracks of a file. The channels of each may have been merged first.
FLUISTER_API Transcript merge_tracks(std::vector<Transcript> tracks);

}  // namespace fluister
