#include "progress.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace fluister::cli {
namespace {

using Unit = Progress::Unit;

constexpr int kBarWidth = 16;
constexpr double kMinBytesForSpeed = 1e6;

std::string bar(double fraction) {
  const std::string filled(static_cast<std::size_t>(fraction * kBarWidth), '#');
  return fmt::format("[{:-<{}}] {:3}%  ", filled, kBarWidth, static_cast<int>(fraction * 100));
}

}  // namespace

std::string describe(const Progress& progress, Clock::time_point now) {
  // A container can report a shorter duration than it holds.
  const double total = progress.total.value_or(0);
  const bool has_total = std::isfinite(total) && total > 0 && progress.done <= total * 1.01;
  const double working_time = seconds_between(progress.started, progress.updated);
  const double gained = progress.done - progress.done_at_start;
  // The time for a download's first bytes includes connecting, so it would give a misleading speed.
  const bool is_too_early = working_time <= 0 || (progress.unit == Unit::bytes && gained < kMinBytesForSpeed);
  const double speed = is_too_early ? 0 : gained / working_time;

  std::vector<std::string> parts;
  if (progress.unit == Unit::audio_seconds || progress.unit == Unit::bytes) {
    const bool audio = progress.unit == Unit::audio_seconds;
    const auto amount = audio ? format_duration : format_bytes;
    parts.push_back(has_total ? fmt::format("{} of {}", amount(progress.done), amount(total)) : amount(progress.done));
    if (speed > 0) parts.push_back(audio ? fmt::format("{:.1f}x real time", speed) : format_bytes(speed) + "/s");
  }
  if (has_total && speed > 0) {
    parts.push_back(format_duration((total - progress.done) / speed - seconds_between(progress.updated, now)) +
                    " left");
  } else {
    parts.push_back(format_duration(seconds_between(progress.started, now)) + " elapsed");
  }
  return fmt::format("{}{}  {}", has_total ? bar(std::clamp(progress.done / total, 0.0, 1.0)) : "",
                     fmt::join(parts, ", "), progress.label);
}

double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

std::string format_duration(double seconds) {
  const long long whole = std::llround(std::clamp(seconds, 0.0, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string format_bytes(double bytes) {
  if (bytes >= 1e9) return fmt::format("{:.2f} GB", bytes / 1e9);
  if (bytes >= 1e6) return fmt::format("{:.0f} MB", bytes / 1e6);
  return fmt::format("{:.0f} kB", bytes / 1e3);
}

}  // namespace fluister::cli
