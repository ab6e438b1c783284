#include "audio/offset_filter.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <span>

#include "audio/signals.h"

namespace fluister {
namespace {

std::vector<float> with_offset(std::vector<float> samples, float offset, std::size_t from = 0) {
  for (float& sample : std::span(samples).subspan(from)) sample += offset;
  return samples;
}

std::vector<float> offset_filtered(std::vector<float> samples, std::size_t piece) {
  OffsetFilter filter;
  for (std::size_t i = 0; i < samples.size(); i += piece) {
    filter.apply(std::span(samples).subspan(i, std::min(piece, samples.size() - i)));
  }
  return samples;
}

// A first-order high-pass at 10 Hz shifts a tone of 440 Hz by 10 / 440 of its amplitude, and by as much again as it
// starts. The first estimate of the offset, from 201 samples, is off by up to 16000 / (201 pi 440) of the amplitude.
void expect_quiet_tone(const std::vector<float>& samples, std::size_t from) {
  const std::vector<float> expected = tone(std::ssize(samples), 0.02);
  for (std::size_t i = from; i < samples.size(); ++i) ASSERT_NEAR(samples[i], expected[i], 0.02 * (0.046 + 0.058)) << i;
}

TEST(OffsetFilter, RemovesALargeOffsetFromTheFirstSample) {
  for (const std::size_t piece : {201, 4096, 32'000}) {
    expect_quiet_tone(offset_filtered(with_offset(tone(32'000, 0.02), -0.3f), piece), 0);
  }
}

TEST(OffsetFilter, RemovesAnOffsetThatBeginsLater) {
  for (const std::size_t piece : {1, 4096}) {
    expect_quiet_tone(offset_filtered(with_offset(tone(48'000, 0.02), 0.05f, 10'000), piece), 24'000);
  }
}

TEST(OffsetFilter, LeavesOrdinarySoundBitIdentical) {
  for (const auto& samples : {tone(32'000), with_offset(tone(32'000, 0.001), 0.01f), with_offset(tone(32'000), 0.1f)}) {
    for (const std::size_t piece : {1, 201, 32'000}) EXPECT_EQ(offset_filtered(samples, piece), samples);
  }
}

}  // namespace
}  // namespace fluister
