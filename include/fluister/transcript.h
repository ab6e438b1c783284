#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fluister/export.h"

namespace fluister {

using Token = std::int32_t;

// The ids of the special tokens, which follow the text tokens in the vocabulary.
struct SpecialTokens {
  Token end_of_text = 0;
  Token start_of_transcript = 0;
  Token first_language = 0;  // The other languages follow in the order of languages.h.
  int language_count = 0;
  Token translate = 0;
  Token transcribe = 0;
  Token start_of_lm = 0;
  Token start_of_previous = 0;
  Token no_speech = 0;
  Token no_timestamps = 0;
  Token first_timestamp = 0;  // Means 0.00 s. Each following token means 0.02 s more.
};

// All times are seconds on the file's timeline.
struct TimeRange {
  double start = 0;
  double end = 0;
};

// A word, including the space before it and the punctuation around it, or a single token.
struct TimedText {
  std::string text;  // Valid UTF-8.
  double start = 0;
  double end = 0;
  double probability = 0;  // A token's probability in the search that chose it. A word has the mean of its tokens.
};

// The language of a transcript or a live update, if a Parakeet model's text does not show it.
inline constexpr const char* kUnknownLanguage = "unknown";

struct LanguageProbability {
  std::string code;
  double probability = 0;
};

// The first fields are those of an openai/whisper segment.
struct Segment {
  int id = 0;
  std::int64_t seek = 0;  // The start of the segment's window, in units of 10 ms.
  double start = 0;
  double end = 0;
  std::string text;           // Valid UTF-8, with the leading space that the model gave. May be empty.
  std::vector<Token> tokens;  // Timestamp tokens included.
  double temperature = 0;
  double average_log_probability = 0;
  double compression_ratio = 0;
  double no_speech_probability = 0;

  // One entry for each token. A character belongs to the token that holds its first byte, and special tokens have no
  // text. Without word timestamps, every entry has the times of the segment.
  std::vector<TimedText> token_details;
  // Only with word timestamps. The words add up to `text`, and span from `start` to `end`.
  std::vector<TimedText> words;
  std::string language;        // A language code. Empty if it is unknown.
  bool speaker_turn = false;   // Whether someone else speaks next. See TranscribeOptions::speaker_turns.
  std::optional<int> channel;  // Set by merge_channels().
  std::optional<int> track;    // Set by merge_tracks().
  std::string speaker;         // Who says all of this segment. Empty without diarization.
  // If any segment has this set, a document starts a paragraph only there and at a change of speaker.
  bool starts_paragraph = false;
};

// A span in which one person speaks. The turns of different speakers can overlap.
struct SpeakerTurn {
  double start = 0;
  double end = 0;
  std::string speaker;
};

// A span of a transcript that may be wrong, and that a person should check.
struct Doubt {
  enum class Reason {
    no_words,         // VAD found speech, but the model produced no reliable words.
    no_speech,        // The model produced words where VAD found no speech.
    repetition,       // Every decoding attempt produced repetitive text.
    low_probability,  // Every decoding attempt produced text with a low probability.
    lost_audio,       // The file is damaged or truncated here, so its audio could not be read.
    other_language,   // The speech is clearly in another language than the one that was given.
  };

  double start = 0;
  double end = 0;
  Reason reason = Reason::no_words;
  std::string left_out;  // Text that the model produced here, but that was left out of the segments.
  std::optional<int> channel;
  std::optional<int> track;
  std::string language;  // For other_language, the code of the language that seems to be spoken.
};

// In the order of Doubt::Reason.
inline constexpr std::array kReasonNames = {"no_words",        "no_speech",  "repetition",
                                            "low_probability", "lost_audio", "other_language"};

constexpr const char* reason_name(Doubt::Reason reason) { return kReasonNames.at(static_cast<std::size_t>(reason)); }

// The names of the devices that ran the encoder and the decoder. If two devices shared the work, or one took over from
// another, both are listed in the order of their first windows, as in "onednn:gpu+cpu".
struct Placement {
  std::string encode;
  std::string decode;
};

struct Transcript {
  std::string text;
  std::vector<Segment> segments;
  std::string language;            // A code such as "nl". If the segments have several, the one that is spoken longest.
  double duration = 0;             // Seconds of audio. With clips, the time at which the last clip ends.
  double skipped = 0;              // The seconds of `duration` that were not decoded because VAD found no speech.
  Placement placement;             // The devices that produced the text.
  std::vector<Doubt> doubts;       // Sorted by time.
  std::vector<SpeakerTurn> turns;  // Only with diarization. Sorted by their start.
  std::string recording;  // A name that the caller may give the recording: a document's title, and RTTM's file ID.

  // The spans of the doubts whose reason is lost_audio. The missing end of a truncated file lies after `duration`.
  // That span has no length if the file does not say how much is missing.
  std::vector<TimeRange> lost_spans() const {
    std::vector<TimeRange> spans;
    for (const Doubt& doubt : doubts) {
      if (doubt.reason == Doubt::Reason::lost_audio) spans.push_back({doubt.start, doubt.end});
    }
    return spans;
  }
  // False if half a second or more of the audio could not be read.
  bool is_complete() const { return lost_spans().empty(); }
};

// Merges the transcripts of a recording's channels, sorted by time. Segments and doubts get the number of their
// channel.
FLUISTER_API Transcript merge_channels(std::vector<Transcript> channels);
// Merges the transcripts of a file's audio tracks in the same way. Each may be a result of merge_channels().
FLUISTER_API Transcript merge_tracks(std::vector<Transcript> tracks);

}  // namespace fluister
