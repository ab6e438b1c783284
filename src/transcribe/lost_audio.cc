#include "transcribe/lost_audio.h"

#include <algorithm>
#include <vector>

namespace fluister {
namespace {

constexpr double kMinLostSeconds = 0.5;

std::vector<TimeRange> intersection(std::span<const TimeRange> first, std::span<const TimeRange> second) {
  std::vector<TimeRange> common;
  for (const TimeRange& one : first) {
    for (const TimeRange& other : second) {
      const TimeRange both = {std::max(one.start, other.start), std::min(one.end, other.end)};
      if (both.start < both.end) common.push_back(both);
    }
  }
  return common;
}

double total_seconds(std::span<const TimeRange> ranges) {
  double seconds = 0;
  for (const auto [start, end] : ranges) seconds += end - start;
  return seconds;
}

}  // namespace

void report_lost_audio(std::span<const TimeRange> lost, std::span<const TimeRange> clips,
                       std::span<const TimeRange> skipped, Transcript& transcript) {
  const std::vector<TimeRange> wanted =
      clips.empty() ? std::vector(lost.begin(), lost.end()) : intersection(lost, clips);
  if (!clips.empty() && total_seconds(wanted) < kMinLostSeconds) return;
  for (const auto [start, end] : wanted) transcript.doubts.push_back({start, end, Doubt::Reason::lost_audio});
  transcript.skipped = std::max(transcript.skipped - total_seconds(intersection(wanted, skipped)), 0.0);
}

}  // namespace fluister
