#include "audio/offset_filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fluister/audio.h"

namespace fluister {
namespace {

constexpr std::size_t kOffsetBlockSamples = kSampleRate / 2;
// Ordinary recordings have offsets of up to 0.01, which do no harm.
constexpr double kMinOffset = 0.02;
// An obvious offset is detected and removed after only 10 ms. Otherwise the stream would begin with a loud step.
constexpr std::size_t kMinObviousSamples = kSampleRate / 100;
constexpr double kMinObviousOffset = 0.1;
constexpr double kMinObviousDeviations = 3;
// The weight of each sample in the running mean, which makes a high-pass filter at 10 Hz.
constexpr double kOffsetWeight = 2 * std::numbers::pi * 10 / kSampleRate;
// In digital silence the running mean settles on this value, instead of decaying into slow denormal numbers.
constexpr double kOffsetBias = 1e-20;

}  // namespace

void OffsetFilter::apply(std::span<float> samples) {
  while (!is_on_ && !samples.empty()) {
    const std::size_t count = std::min(samples.size(), kOffsetBlockSamples - count_);
    measure(samples.first(count));
    if (!is_on_) samples = samples.subspan(count);
  }
  for (float& sample : samples) {
    const double centred = sample - offset_;
    offset_ += kOffsetWeight * (centred + kOffsetBias);
    sample = static_cast<float>(centred);
  }
}

void OffsetFilter::measure(std::span<const float> samples) {
  for (const double sample : samples) {
    sum_ += sample;
    sum_of_squares_ += sample * sample;
  }
  count_ += samples.size();
  offset_ = sum_ / static_cast<double>(count_);
  const double deviation = std::sqrt(std::max(sum_of_squares_ / static_cast<double>(count_) - offset_ * offset_, 0.0));
  if (count_ == kOffsetBlockSamples) {
    is_on_ = std::abs(offset_) > std::max(kMinOffset, deviation);
    is_first_block_ = false;
    count_ = 0;
    sum_ = sum_of_squares_ = 0;
  } else if (is_first_block_ && count_ >= kMinObviousSamples) {
    is_on_ = std::abs(offset_) > std::max(kMinObviousOffset, kMinObviousDeviations * deviation);
  }
}

}  // namespace fluister
