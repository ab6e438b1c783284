#include "audio/decoding/timeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fluister {
namespace {

// Timestamps of valid files jitter and drift, so a gap without damage is filled only once it is this long.
constexpr double kMinGapSeconds = 0.2;
// A step in the timestamps must be this large to be put down to damage nearby, or to an error just before it.
constexpr double kMinSuspectStep = 0.05;
constexpr double kMinStepAfterError = 0.002;
// A packet that is marked corrupt can give this much sound before the gap shows.
constexpr double kMaxSecondsAfterError = 1;
constexpr double kMaxStepBack = 1;
// Timestamps that return to the former clock within this time were only corrupt.
constexpr double kMaxSecondsOffClock = 15;
// Bytes skipped at a change of clock may be the headers of a joined file, unless they are worth this much.
constexpr double kMinLossAtNewClock = 2;

// These keep corrupt timestamps from making hours of silence. One gap may be longer only if enough bytes were skipped.
// All gaps together are limited too, generously enough for one speaker's track of a long call.
constexpr double kMaxGapSeconds = 3600;
constexpr double kMaxSecondsPastStatedEnd = 2;
constexpr double kMaxSilencePerSound = 100;

}  // namespace

Timeline::Timeline(Clock clock, DamageSearch find_damage)
    : clock_(clock), find_damage_(std::move(find_damage)), offset_(clock.start) {}

Timeline::Gap Timeline::place(const Frame& frame) {
  if (frame.follows_error) error_at_ = sound_;
  Gap gap;
  if (!frame.timestamp) {
    gap.silence = gap.lost = std::min(frame.undecoded, silence_left());
  } else {
    gap = sound_ == 0 ? place_first(frame) : place_later(frame);
    lag_ = *frame.timestamp - offset_ - position_ - gap.silence;
  }
  position_ += gap.silence + frame.duration;
  sound_ += frame.duration;
  return gap;
}

Timeline::Gap Timeline::place_first(const Frame& frame) {
  const double timestamp = *frame.timestamp;
  // FFmpeg takes the first packet that it can read for the start, which is too late if those before were destroyed.
  if (timestamp > kMinSuspectStep && is_believable(timestamp, timestamp, 0) && find_damage_(timestamp)) {
    offset_ = 0;
    return {.silence = timestamp, .lost = timestamp};
  }
  const double gap = timestamp - offset_;
  if (gap < -kMaxStepBack) offset_ = timestamp;
  if (gap < kMinGapSeconds) return {};
  if (!is_believable(timestamp, gap, 0)) return change_clock(timestamp, 0);
  return {.silence = gap, .lost = std::min(gap, frame.undecoded)};
}

Timeline::Gap Timeline::place_later(const Frame& frame) {
  const double timestamp = *frame.timestamp;
  consider_former_clock(timestamp);
  const double step = timestamp - due();
  const bool is_near_error = error_at_ && sound_ - *error_at_ < kMaxSecondsAfterError;
  const bool is_suspect = step > kMinSuspectStep || step < -kMaxStepBack;
  const std::optional<double> skipped = is_suspect ? find_damage_(std::abs(step)) : std::nullopt;
  if (step < -kMaxStepBack || (is_suspect && !is_believable(timestamp, step, skipped.value_or(0)))) {
    const double lost = std::max(skipped.value_or(0), frame.undecoded);
    return change_clock(timestamp, lost < kMinLossAtNewClock ? 0 : std::min(lost, silence_left()));
  }
  if (is_suspect ? skipped || is_near_error : frame.follows_error && step > kMinStepAfterError) {
    return {.silence = step, .lost = step};
  }
  const double gap = step + lag_;
  return {.silence = gap >= kMinGapSeconds && gap <= silence_left() ? gap : 0};
}

Timeline::Gap Timeline::change_clock(double timestamp, double lost) {
  if (!clock_.restarts || timestamp > due()) {
    if (!former_clock_) former_clock_ = {offset_ + lag_, sound_, !first_jump_};
    if (!first_jump_) first_jump_ = position_ + lost;
  }
  offset_ = timestamp - position_ - lost;
  return {.silence = lost, .lost = lost};
}

void Timeline::consider_former_clock(double timestamp) {
  if (former_clock_ && sound_ - former_clock_->left_at > kMaxSecondsOffClock) former_clock_.reset();
  if (!former_clock_) return;
  const double gap = timestamp - former_clock_->offset - position_;
  if (gap < -kMaxStepBack || gap + kMaxStepBack > std::abs(timestamp - due())) return;
  offset_ = former_clock_->offset;
  lag_ = 0;
  if (former_clock_->ended_in_first_jump) first_jump_.reset();
  former_clock_.reset();
}

bool Timeline::is_believable(double timestamp, double gap, double skipped) const {
  // A length that the sound has already passed is wrong, and says nothing.
  if (const std::optional<double> end = clock_.stated_end) {
    if (due() <= *end && timestamp > *end + kMaxSecondsPastStatedEnd) return false;
  }
  return gap <= std::min(std::max(kMaxGapSeconds, 2 * skipped), silence_left());
}

double Timeline::silence_left() const {
  return std::max(kMaxGapSeconds + kMaxSilencePerSound * sound_ - (position_ - sound_), 0.0);
}

}  // namespace fluister
