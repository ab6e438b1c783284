#include <algorithm>
#include <utility>

#include "base/sorting.h"
#include "fluister/transcript.h"

namespace fluister {

namespace {

// Each part's number goes into those members of its segments and doubts.
Transcript merge_parts(std::vector<Transcript> parts, std::optional<int> Segment::*segment_label,
                       std::optional<int> Doubt::*doubt_label) {
  if (parts.empty()) return {};
  const auto shorter = [](const Transcript& a, const Transcript& b) {
    return std::pair(a.text.size(), a.duration) < std::pair(b.text.size(), b.duration);
  };
  const Transcript& wordiest = *std::max_element(parts.begin(), parts.end(), shorter);
  Transcript merged = {.language = wordiest.language, .skipped = wordiest.skipped, .placement = wordiest.placement};
  for (int number = 0; number < std::ssize(parts); ++number) {
    Transcript& part = parts[number];
    for (Segment& segment : part.segments) merged.segments.emplace_back(std::move(segment)).*segment_label = number;
    for (Doubt& doubt : part.doubts) merged.doubts.emplace_back(std::move(doubt)).*doubt_label = number;
    merged.turns.insert(merged.turns.end(), part.turns.begin(), part.turns.end());
    merged.duration = std::max(merged.duration, part.duration);
    if (part.duration > 0) merged.skipped = std::min(merged.skipped, part.skipped);
  }
  sort_stably(merged.segments, &Segment::start);
  sort_stably(merged.doubts, &Doubt::start);
  sort_stably(merged.turns, &SpeakerTurn::start);
  int id = 0;
  for (Segment& segment : merged.segments) {
    segment.id = id++;
    merged.text += segment.text;
  }
  return merged;
}

}  // namespace

Transcript merge_channels(std::vector<Transcript> channels) {
  return merge_parts(std::move(channels), &Segment::channel, &Doubt::channel);
}

Transcript merge_tracks(std::vector<Transcript> tracks) {
  return merge_parts(std::move(tracks), &Segment::track, &Doubt::track);
}

}  // namespace fluister
