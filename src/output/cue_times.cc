#include "output/cue_times.h"

#include <algorithm>
#include <cmath>

#include "text/words.h"

namespace fluister {
namespace {

constexpr std::int64_t kMinVisibleGap = 500;

std::int64_t milliseconds_at_least(double seconds) {
  return static_cast<std::int64_t>(std::ceil(seconds * 1000 - 1e-6));
}

std::int64_t reading_time(const Cue& cue, const SubtitleOptions& options) {
  if (options.max_characters_per_second == 0) return 0;
  int characters = character_count(source_label(cue.source));
  for (const CueWord& word : cue.words) characters += character_count(word.text) + (word.after_space ? 1 : 0);
  return milliseconds_at_least(std::min(characters / options.max_characters_per_second, options.max_seconds));
}

// Moves starts so that consecutive ones are `spacing` apart, where the limit on shifts allows it.
void space_starts(std::span<Cue> cues, std::int64_t spacing, std::int64_t gap, std::int64_t limit) {
  // Backwards, a cue starts early to make room for itself. The cue before it keeps its words or its own minimum.
  for (std::size_t i = cues.size(); i-- > 0;) {
    const std::int64_t next = i + 1 < cues.size() ? cues[i + 1].start : limit + gap;
    const std::int64_t free_from =
        i == 0 ? 0 : std::max(cues[i - 1].start + spacing, cues[i - 1].end + gap - kMaxCueShift / 2);
    cues[i].start = std::min(cues[i].start, std::max({next - spacing, cues[i].start - kMaxCueShift, free_from}));
  }
  // Forwards, a cue starts late to make room for the one before it.
  for (std::size_t i = 1; i < cues.size(); ++i) {
    const std::int64_t next = i + 1 < cues.size() ? cues[i + 1].start : limit + gap;
    const std::int64_t latest = std::min(cues[i].words.front().start + kMaxCueShift, next - spacing);
    cues[i].start = std::max(cues[i].start, std::min(cues[i - 1].start + spacing, latest));
  }
}

}  // namespace

void time_cues(std::span<Cue> cues, const SubtitleOptions& options, std::int64_t limit) {
  if (cues.empty()) return;
  const std::int64_t longest = milliseconds(options.max_seconds);
  const std::int64_t shortest = std::min(milliseconds_at_least(options.min_seconds), longest);
  const std::int64_t gap = milliseconds_at_least(options.min_gap);
  for (Cue& cue : cues) {
    cue.start = cue.words.front().start;
    cue.end = cue.words.back().end;
  }
  limit = std::max(limit, cues.back().end);
  if (shortest > 0) space_starts(cues, shortest + gap, gap, limit);
  for (std::size_t i = 0; i < cues.size(); ++i) {
    Cue& cue = cues[i];
    cue.end = std::max(cue.end, cue.start + std::max(shortest, reading_time(cue, options)));
    if (i + 1 == cues.size()) {
      cue.end = std::min(cue.end, limit);
    } else if (const std::int64_t next = cues[i + 1].start;
               next - cue.end < (gap > 0 ? std::max(gap, kMinVisibleGap) : 0)) {
      cue.end = std::max(next - gap, (cue.start + next + 1) / 2);
    }
    cue.end = std::min(cue.end, cue.start + std::max<std::int64_t>(longest, 1));
  }
}

}  // namespace fluister
