#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "fluister/transcribe_options.h"

// What whisper.cpp tells while it transcribes.
namespace fluister::whisper_cpp {

// Of the part of a recording of `seconds` that is transcribed. None if that part is empty.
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
