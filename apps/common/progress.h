#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace fluister::cli {

using Clock = std::chrono::steady_clock;

// The state of a progress bar.
struct Progress {
  enum class Unit { none, audio_seconds, bytes, fraction };

  std::string label;
  Unit unit = Unit::none;
  std::optional<double> total;
  double done_at_start = 0;
  double done = 0;
  Clock::time_point started = Clock::now();
  Clock::time_point updated = started;  // When `done` last grew.
};

// Such as "[######----------]  40%  4:00 of 10:00, 12.5x real time, 0:29 left  talk.mp3".
std::string describe(const Progress& progress, Clock::time_point now);

double seconds_between(Clock::time_point start, Clock::time_point end);

std::string format_duration(double seconds);
std::string format_bytes(double bytes);

}  // namespace fluister::cli
