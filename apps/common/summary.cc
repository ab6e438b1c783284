#include "summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "progress.h"

namespace fluister::cli {
namespace {

constexpr double kMinNotableSeconds = 5;
constexpr double kMinNotableShare = 0.05;
// VAD measures time in whole frames, so `skipped` can be slightly less than the duration.
constexpr double kRoundingSeconds = 0.05;

std::string time_span(double seconds) {
  return seconds < 60 ? fmt::format("{:.1f} s", seconds) : format_duration(seconds);
}

}  // namespace

std::string describe_work(double audio_seconds, std::optional<double> seconds_taken) {
  if (!seconds_taken) return time_span(audio_seconds) + " of audio";
  return fmt::format("{} of audio in {}, {:.1f}x real time", time_span(audio_seconds), time_span(*seconds_taken),
                     audio_seconds / *seconds_taken);
}

std::string summarize(const Transcript& transcript, std::optional<double> seconds_taken) {
  std::string line = describe_work(transcript.duration, seconds_taken);
  if (transcript.skipped > 0 && transcript.skipped > transcript.duration - kRoundingSeconds) {
    line += "; no speech was detected (--no-vad transcribes all of it)";
  } else if (transcript.skipped >= std::max(kMinNotableSeconds, kMinNotableShare * transcript.duration)) {
    line += fmt::format("; {} without speech skipped", time_span(transcript.skipped));
  }
  std::vector<Doubt> doubts = transcript.doubts;
  std::erase_if(doubts, [](const Doubt& doubt) { return doubt.reason == Doubt::Reason::lost_audio; });
  if (!doubts.empty()) {
    line += fmt::format("; {} doubtful span{}, from {}", doubts.size(), doubts.size() == 1 ? "" : "s",
                        format_duration(doubts.front().start));
  }
  if (const std::vector<TimeRange> lost = transcript.lost_spans(); !lost.empty()) {
    double seconds = 0;
    for (const auto [start, end] : lost) seconds += end - start;
    const std::string start = format_duration(lost.front().start);
    line += seconds > 0 ? fmt::format("; incomplete: {} could not be read, from {}", time_span(seconds), start)
                        : fmt::format("; incomplete: the file breaks off at {}", start);
  }
  return line;
}

}  // namespace fluister::cli
