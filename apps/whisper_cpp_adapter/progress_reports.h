#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "fluister/transcribe_options.h"

// The progress and the detected language, as whisper.cpp reports them during a transcription.
namespace fluister::whisper_cpp {

// The progress through the part that is being transcribed, in percent. `seconds` is the length of the whole recording,
// and `done` is the position in it. None if that part is empty.
inline std::optional<int> percent_done(const TranscribeOptions& options, double seconds, double done) {
  const TimeRange clip = options.clips.empty() ? TimeRange{0, seconds} : options.clips.front();
  const double length = std::min(clip.end, seconds) - clip.start;
  if (length <= 0) return std::nullopt;
  return static_cast<int>(100 * std::clamp((done - clip.start) / length, 0.0, 1.0));
}

inline std::string language_line(std::string_view code, double probability) {
  return fmt::format("whisper_full_with_state: auto-detected language: {} (p = {:f})", code, probability);
}

}  // namespace fluister::whisper_cpp
