#include <algorithm>
#include <utility>

#include "base/sorting.h"
#include "fluister/transcript.h"

namespace fluister {

Transcript merge_channels(std::vector<Transcript> channels) {
  if (channels.empty()) return {};
  const auto shorter = [](const Transcript& a, const Transcript& b) { return a.text.size() < b.text.size(); };
  const Transcript& wordiest = *std::max_element(channels.begin(), channels.end(), shorter);
  Transcript merged = {.language = wordiest.language,
                       .duration = wordiest.duration,
                       .skipped = wordiest.skipped,
                       .placement = wordiest.placement};
  for (int channel = 0; channel < std::ssize(channels); ++channel) {
    for (Segment& segment : channels[channel].segments)
      merged.segments.emplace_back(std::move(segment)).channel = channel;
    for (Doubt& doubt : channels[channel].doubts) merged.doubts.emplace_back(std::move(doubt)).channel = channel;
    merged.skipped = std::min(merged.skipped, channels[channel].skipped);
  }
  sort_stably(merged.segments, &Segment::start);
  sort_stably(merged.doubts, &Doubt::start);
  int id = 0;
  for (Segment& segment : merged.segments) {
    segment.id = id++;
    merged.text += segment.text;
  }
  return merged;
}

}  // namespace fluister
