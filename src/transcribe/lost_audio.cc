#include "transcribe/lost_audio.h"

#include <algorithm>
#include <vector>

#include "audio/decoding/lost_spans.h"

namespace fluister {
namespace {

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
  std::vector<TimeRange> wanted(lost.begin(), lost.end());
  if (!clips.empty()) {
    wanted = intersection(lost, clips);
    if (total_seconds(wanted) < kMinLostSeconds) wanted.clear();
    // A span without length marks where the file breaks off, so any clip that reaches past it is missing sound.
    const bool breaks_off = !lost.empty() && lost.back().start == lost.back().end;
    if (breaks_off && clips.back().end > lost.back().end) wanted.push_back(lost.back());
  }
  for (const auto [start, end] : wanted) transcript.doubts.push_back({start, end, Doubt::Reason::lost_audio});
  transcript.skipped = std::max(transcript.skipped - total_seconds(intersection(wanted, skipped)), 0.0);
}

}  // namespace fluister
