#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/output.h"

namespace fluister {

// Times are milliseconds.
struct CueWord {
  std::string text;  // A result of plain_line().
  bool after_space = false;
  std::int64_t start = 0;
  std::int64_t end = 0;
  bool starts_line = false;  // Whether a line break comes before this word.
};

struct Cue {
  std::vector<CueWord> words;
  std::string source;  // See source_name().

  // When it is shown. That is from its first word to its last, adjusted for reading.
  std::int64_t start = 0;
  std::int64_t end = 0;
};

// Returns the cues sorted by time. Each has a duration above zero, and those of one track and channel overlap only
// where their segments do.
std::vector<Cue> make_cues(const Transcript& transcript, const SubtitleOptions& options);

// Rounds half to even, as openai/whisper does.
std::int64_t milliseconds(double seconds);

// Returns the speaker, or else a name such as "Channel 1" or "Track 0, Channel 1". Empty unless there are speakers, or
// tracks or channels were transcribed separately.
std::string source_name(const Segment& segment);

// Returns a label such as "[Channel 1] ", or an empty string for an empty name.
std::string source_label(std::string_view name);

}  // namespace fluister
