#include <gmock/gmock.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <numeric>
#include <random>

#include "audio/mel_filters.h"
#include "audio/mel_stream.h"
#include "audio/signals.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using testing::Each;
using testing::FloatNear;
using testing::Pointwise;

// Float rounding leaves about 1e-7 of a frame's amplitude in each bin. At the floor, 1e-4 of the largest amplitude,
// that is 2e-3 of the power, and a value is a quarter of the power's common logarithm.
constexpr float kTolerance = 2.5e-4f;

std::vector<float> noise(int count) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-0.5f, 0.5f);
  std::vector<float> samples(count);
  for (float& sample : samples) sample = uniform(random);
  return samples;
}

std::vector<double> exact_powers(const std::vector<float>& samples, int frame) {
  std::vector<double> powers;
  for (int bin = 0; bin < kFrequencyBins; ++bin) {
    std::complex<double> sum;
    for (int i = 0; i < kFftSize; ++i) {
      const int position = std::abs(frame * kSamplesPerFrame + i - kFftSize / 2);
      if (position >= std::ssize(samples)) continue;
      const double angle = 2 * std::numbers::pi * i / kFftSize;
      sum += samples[position] * (0.5 - 0.5 * std::cos(angle)) * std::polar(1.0, -angle * bin);
    }
    powers.push_back(std::norm(sum));
  }
  return powers;
}

// The definition, from all the samples at once, in double precision.
std::vector<float> exact_window(const std::vector<float>& samples, int mel_bins, int first_frame, int capacity) {
  const std::vector<float> filters = mel_filters(mel_bins);
  const int end = std::min<int>(first_frame + capacity, std::ssize(samples) / kSamplesPerFrame);
  std::vector<float> window;
  float largest = -10;
  for (int frame = first_frame; frame < end; ++frame) {
    const std::vector<double> powers = exact_powers(samples, frame);
    for (int bin = 0; bin < mel_bins; ++bin) {
      const double power = std::inner_product(powers.begin(), powers.end(), &filters[bin * kFrequencyBins], 0.0);
      window.push_back(static_cast<float>(std::log10(std::max(power, 1e-10))));
      largest = std::max(largest, window.back());
    }
  }
  for (float& value : window) value = (std::max(value, largest - 8) + 4) / 4;
  window.resize(capacity * mel_bins);
  return window;
}

struct Stream {
  explicit Stream(const std::vector<float>& samples, int bins = 80)
      : source(audio_from_samples(samples)), mel(*source, bins), mel_bins(bins) {}

  std::vector<float> window(std::int64_t first_frame, int capacity) {
    std::vector<float> values(capacity * mel_bins, 99.0f);
    frames = mel.read_window(first_frame, values);
    return values;
  }

  std::unique_ptr<AudioSource> source;
  MelStream mel;
  int mel_bins;
  int frames = 0;
};

TEST(Mel, SilenceBesideAWindowIsWhatZeroSamplesWouldGive) {
  for (const float gain : {1.0f, 0.01f, 1e-5f}) {
    std::vector<float> samples = noise(1600);
    for (float& sample : samples) sample *= gain;
    samples.resize(3200);
    const std::vector<float> mel = mel_of(samples, 80);
    EXPECT_NEAR(silence_beside(std::span(mel).first(12 * 80)), mel.back(), 1e-6) << gain;
  }
}

TEST(MelFilters, HaveTheValuesOfWhispersTable) {
  const auto weight = [](int mel_bins, int filter, int bin) { return mel_filters(mel_bins).at(filter * 201 + bin); };
  EXPECT_FLOAT_EQ(weight(80, 0, 1), 0.024862595f);
  EXPECT_FLOAT_EQ(weight(80, 40, 43), 0.014735566f);
  EXPECT_FLOAT_EQ(weight(80, 79, 192), 0.0031647119f);
  EXPECT_FLOAT_EQ(weight(128, 0, 1), 0.012373987f);
  EXPECT_FLOAT_EQ(weight(128, 127, 195), 0.0050416016f);
  EXPECT_THAT([] { mel_filters(0); }, throws_error(ErrorKind::invalid_argument, "0 mel bins"));
}

TEST(MelStream, EqualsADirectTransformAtBothEnds) {
  const std::vector<float> samples = noise(6 * kSamplesPerFrame + 17);
  for (const int mel_bins : {80, 128}) {
    Stream stream(samples, mel_bins);
    EXPECT_THAT(stream.window(0, 9), Pointwise(FloatNear(kTolerance), exact_window(samples, mel_bins, 0, 9)));
    EXPECT_EQ(stream.frames, 6);
    EXPECT_EQ(stream.mel.samples_read(), std::ssize(samples));
  }
}

TEST(MelStream, FloorsEachWindowByItsOwnMaximum) {
  std::vector<float> samples = tone(20 * kSamplesPerFrame);
  for (std::size_t i = samples.size() / 2; i < samples.size(); ++i) samples[i] *= 0.1f;
  Stream stream(samples);
  for (const int first : {2, 13}) {
    const std::vector<float> window = stream.window(first, 3);
    EXPECT_THAT(window, Pointwise(FloatNear(kTolerance), exact_window(samples, 80, first, 3)));
    const auto [least, most] = std::minmax_element(window.begin(), window.end());
    EXPECT_NEAR(*most - *least, 2.0f, 1e-5f);
  }
}

TEST(MelStream, AShortLastWindowKeepsTheFloorOfTheOneBefore) {
  std::vector<float> samples = tone(20 * kSamplesPerFrame);
  for (std::size_t i = samples.size() / 2; i < samples.size(); ++i) samples[i] *= 0.01f;
  Stream stream(samples);
  const std::vector<float> whole = stream.window(0, 20);
  std::vector<float> tail = stream.window(15, 20);
  tail.resize(stream.frames * std::size_t{80});
  EXPECT_EQ(tail, std::vector<float>(whole.begin() + 15 * 80, whole.end()));
}

TEST(MelStream, AnyStepsGiveTheFramesOfOneLongWindow) {
  // Noise stays above the floor, so the windows' different maxima do not matter.
  const std::vector<float> samples = noise(300 * kSamplesPerFrame + 5);
  const std::vector<float> whole = Stream(samples).window(0, 500);
  for (const std::vector<int>& firsts : {std::vector{0, 0, 1, 2, 9, 19, 30, 42, 200, 290, 295, 300, 400}, {1}, {150}}) {
    Stream stream(samples);
    for (const int first : firsts) {
      const auto start = whole.begin() + first * 80;
      EXPECT_EQ(stream.window(first, 10), std::vector<float>(start, start + 10 * 80)) << first;
      EXPECT_EQ(stream.frames, std::clamp(300 - first, 0, 10));
    }
  }
}

TEST(MelStream, ReadsNoFurtherThanTheWindowReaches) {
  Stream stream(noise(100 * kSamplesPerFrame));
  stream.window(20, 10);
  EXPECT_EQ(stream.mel.samples_read(), 29 * kSamplesPerFrame + kFftSize / 2);
}

TEST(MelStream, CopesWithAlmostNoSamples) {
  for (const int count : {0, 5, 159, 160, 200, 201}) {
    Stream stream(noise(count));
    EXPECT_THAT(stream.window(0, 2), Pointwise(FloatNear(kTolerance), exact_window(noise(count), 80, 0, 2)));
    EXPECT_EQ(stream.frames, count / kSamplesPerFrame);
    EXPECT_EQ(stream.mel.samples_read(), count);
  }
}

TEST(MelStream, SilenceAndTheLoudestAcceptedSoundAreFinite) {
  EXPECT_THAT(Stream(std::vector(800, 0.0f)).window(0, 5), Each(FloatNear(-1.5f, 1e-6f)));
  EXPECT_THAT(Stream(std::vector(800, 1e10f)).window(0, 5), Each(FloatNear(6.0f, 2.0f)));
}

TEST(MelStream, RefusesSamplesThatAreNotSound) {
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity(), -1e30f}) {
    std::vector<float> samples = noise(kSampleRate);
    samples[kSampleRate / 2] = bad;
    EXPECT_THAT([&] { Stream(samples).window(0, 100); }, throws_error(ErrorKind::bad_audio, "at 0.50 s"));
  }
}

TEST(MelStream, RefusesToGoBack) {
  Stream stream(noise(kSampleRate));
  stream.window(5, 1);
  EXPECT_THAT([&] { stream.window(4, 1); }, throws_error(ErrorKind::invalid_argument, "frame 5 to frame 4"));
}

TEST(NemoMel, MatchesItsDefinitionUpToBothEnds) {
  constexpr int kBins = 128;
  const std::vector<float> samples = noise(5 * kSamplesPerFrame + 70);
  const auto emphasized = [&](int i) {
    return i < 0 || i >= std::ssize(samples) ? 0 : samples[i] - (i > 0 ? 0.97 * samples[i - 1] : 0);
  };
  const std::vector<float> filters = mel_filters(kBins, kNemoFftSize);
  std::vector<float> expected;
  for (int frame = 0; frame < 5; ++frame) {
    std::vector<double> powers;
    for (int bin = 0; bin <= kNemoFftSize / 2; ++bin) {
      std::complex<double> sum;
      for (int i = 0; i < 400; ++i) {
        sum += emphasized(frame * kSamplesPerFrame + i - 200) * std::pow(std::sin(std::numbers::pi * i / 399), 2) *
               std::polar(1.0, -2 * std::numbers::pi * i * bin / kNemoFftSize);
      }
      powers.push_back(std::norm(sum));
    }
    for (std::size_t bin = 0; bin < kBins; ++bin) {
      const double power = std::inner_product(powers.begin(), powers.end(), &filters[bin * powers.size()], 0.0);
      expected.push_back(static_cast<float>(std::log(power + 0x1p-24)));
    }
  }
  EXPECT_THAT(mel_of(samples, kBins, MelKind::nemo), testing::Pointwise(testing::FloatNear(2e-3), expected));
}

}  // namespace
}  // namespace fluister
