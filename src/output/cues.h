#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/output.h"

namespace fluister {

// Times are milliseconds.
struct CueWord {
  std::string text;  // A plain_line().
  bool after_space = false;
  std::int64_t start = 0;
  std::int64_t end = 0;
  bool starts_line = false;  // Other than the first.
};

struct Cue {
  std::vector<CueWord> words;
  std::string source;  // See source_name().

  std::int64_t start() const { return words.front().start; }
  std::int64_t end() const { return words.back().end; }
};

// In order of time. Each word has a length, and those of one track and channel never overlap.
std::vector<Cue> make_cues(const Transcript& transcript, const SubtitleOptions& options);

// Ties go to the even number, as in openai/whisper.
std::int64_t milliseconds(double seconds);

// Such as "Channel 1" or "Track 0, Channel 1". Empty if neither tracks nor channels were transcribed apart.
std::string source_name(const Segment& segment);

// Such as "[Channel 1] ", or nothing.
std::string source_label(std::string_view name);

}  // namespace fluister
