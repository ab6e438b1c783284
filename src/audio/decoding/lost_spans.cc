#include "audio/decoding/lost_spans.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fluister {
namespace {

// Less sound than this between two losses holds no word, and is often noise that was decoded from garbage.
constexpr double kMinSecondsBetweenLosses = 0.5;
constexpr std::size_t kMaxLostSpans = 100;
constexpr std::size_t kMaxSpansInWarning = 5;
// A frame or two that fail to decode are common in captured streams, and cost no word.
constexpr double kMinSecondsForWarning = 0.1;

// Times are sums of many frame lengths, whose rounding errors should not show in a result.
double round_to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

}  // namespace

void LostSpans::add(TimeRange span) {
  span = {round_to_milliseconds(span.start), round_to_milliseconds(span.end)};
  if (!spans_.empty()) span.start = std::max(span.start, spans_.back().end);
  if (span.end <= span.start) return;
  seconds_ += span.end - span.start;
  if (!spans_.empty() && span.start - spans_.back().end < kMinSecondsBetweenLosses) {
    spans_.back().end = span.end;
    return;
  }
  spans_.push_back(span);
  if (spans_.size() <= kMaxLostSpans) return;
  // The two neighbours that make the shortest span together become one. Going by the distance between them alone would
  // let one span swallow a whole series of evenly spaced losses.
  const auto cost = [&](std::size_t i) { return spans_[i].end - spans_[i - 1].start; };
  std::size_t best = 1;
  for (std::size_t i = 2; i < spans_.size(); ++i) {
    if (cost(i) < cost(best)) best = i;
  }
  spans_[best - 1].end = spans_[best].end;
  spans_.erase(spans_.begin() + static_cast<std::ptrdiff_t>(best));
}

std::vector<TimeRange> LostSpans::spans() const {
  std::vector<TimeRange> spans = seconds_ >= kMinLostSeconds ? spans_ : std::vector<TimeRange>();
  if (!cut_at_) return spans;
  const double cut = round_to_milliseconds(*cut_at_);
  if (spans.empty() || spans.back().end < cut) spans.push_back({cut, cut});
  return spans;
}

std::optional<std::string> LostSpans::warning(std::string_view name) const {
  if (seconds_ < kMinLostSeconds && cut_at_) {
    return fmt::format("{} is damaged or cut short near {:.1f} s: it breaks off, and does not say how much is missing.",
                       name, *cut_at_);
  }
  if (seconds_ < kMinSecondsForWarning) return std::nullopt;
  if (seconds_ < kMinLostSeconds) {
    return fmt::format("{} is damaged or cut short near {:.1f} s, but less than half a second seems to be lost.", name,
                       spans_.front().start);
  }
  std::string places;
  if (spans_.size() > kMaxSpansInWarning) {
    places = fmt::format("in many places between {:.1f} and {:.1f} s", spans_.front().start, spans_.back().end);
  } else {
    for (const TimeRange& span : spans_) {
      const char* separator = places.empty() ? "" : &span == &spans_.back() ? " and " : ", ";
      places += fmt::format("{}from {:.1f} to {:.1f} s", separator, span.start, span.end);
    }
  }
  return fmt::format("{} is damaged or cut short: {}{:.1f} s of its sound cannot be read, {}.", name,
                     cut_at_ ? "at least " : "", seconds_, places);
}

}  // namespace fluister
