#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fluister {

using Token = std::int32_t;

// The fields of an openai/whisper segment. Times are seconds on the file's timeline.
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
};

// The names of devices. Where one took over from another, both, in that order: "onednn:gpu+cpu".
struct Placement {
  std::string encode;
  std::string decode;
};

struct Transcript {
  std::string text;
  std::vector<Segment> segments;
  std::string language;  // A code such as "nl".
  double duration = 0;   // Seconds of audio.
  double skipped = 0;    // Seconds of those in which voice detection heard no speech, and the model did not listen.
  Placement placement;   // What the text was made on.
};

}  // namespace fluister
