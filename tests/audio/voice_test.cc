#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "audio/built_in_clips.h"
#include "audio/signals.h"
#include "fluister/error.h"
#include "fluister/voice.h"

namespace fluister {
namespace {

using testing::Each;
using testing::Lt;

constexpr float kThreshold = 0.5f;
constexpr int kChunksPerSecond = kSampleRate / kVoiceChunkSamples;

std::vector<float> decode(const char* path) {
  return read_all(*open_audio(std::filesystem::path(FLUISTER_SOURCE_DIR) / path));
}

std::vector<float> detect(std::span<const float> samples) {
  std::vector<float> probabilities(samples.size() / kVoiceChunkSamples);
  VoiceDetector().detect(samples.first(probabilities.size() * kVoiceChunkSamples), probabilities);
  return probabilities;
}

bool is_speech(float probability) { return probability > kThreshold; }

double share_of_speech(const std::vector<float>& probabilities) {
  return static_cast<double>(std::count_if(probabilities.begin(), probabilities.end(), is_speech)) /
         static_cast<double>(probabilities.size());
}

// The values are those of silero_vad.onnx in the same package. Chunks at the edges of speech show an error most.
TEST(VoiceDetector, AgreesWithTheMakersModel) {
  const std::vector<float> probabilities = detect(decode("tests/data/sample.opus"));
  const std::vector<std::pair<int, float>> expected = {{0, 0.9598f},   {51, 0.6468f},  {52, 0.0403f},  {100, 0.9999f},
                                                       {121, 0.4914f}, {173, 0.5274f}, {242, 0.2842f}, {295, 0.0984f}};
  // Decoders may round a sample either way.
  for (const auto& [chunk, value] : expected) EXPECT_NEAR(probabilities.at(chunk), value, 0.005f) << chunk;
}

TEST(VoiceDetector, FindsSpeechAlsoWhenItIsQuiet) {
  std::vector<float> samples = decode("tests/data/sample.opus");
  EXPECT_GT(share_of_speech(detect(samples)), 0.8);
  for (float& sample : samples) sample /= 30;
  EXPECT_GT(share_of_speech(detect(samples)), 0.8);
  EXPECT_GT(share_of_speech(detect(decode("tests/data/word.opus"))), 0.5);
}

TEST(VoiceDetector, FindsNoSpeechInSilenceNoiseOrATone) {
  std::vector<float> samples(3 * kSampleRate);
  EXPECT_THAT(detect(samples), Each(Lt(kThreshold)));
  EXPECT_THAT(detect(tone(3 * kSampleRate)), Each(Lt(kThreshold)));
  std::mt19937 random(1);
  for (const float level : {0.001f, 0.03f, 0.5f}) {
    for (float& sample : samples) sample = std::uniform_real_distribution(-level, level)(random);
    EXPECT_THAT(detect(samples), Each(Lt(kThreshold))) << level;
  }
}

TEST(VoiceDetector, FindsThePausesBetweenTwentySentences) {
  std::vector<double> pauses;
  int quiet_chunks = 0;
  for (const float probability : detect(decode("tests/data/list.opus"))) {
    if (is_speech(probability) && quiet_chunks > kChunksPerSecond / 4) {
      pauses.push_back(static_cast<double>(quiet_chunks) * kVoiceChunkSamples / kSampleRate);
    }
    quiet_chunks = is_speech(probability) ? 0 : quiet_chunks + 1;
  }
  EXPECT_EQ(pauses.size(), 19);
  // Each has 1.8 s of zeros, and what the voice itself leaves around a sentence.
  EXPECT_THAT(pauses, Each(testing::DoubleNear(1.95, 0.2)));
}

TEST(VoiceDetector, GivesTheSameResultsHoweverTheStreamIsCut) {
  const std::vector<float> samples = decode("tests/data/sample.opus");
  const std::vector<float> whole = detect(samples);
  std::mt19937 random(2);
  for (const std::size_t most_chunks : {1, 5, 40}) {
    VoiceDetector detector;
    std::vector<float> cut(whole.size());
    for (std::size_t first = 0; first < cut.size();) {
      const std::size_t count = std::min<std::size_t>(random() % (most_chunks + 1), cut.size() - first);
      detector.detect(std::span(samples).subspan(first * kVoiceChunkSamples, count * kVoiceChunkSamples),
                      std::span(cut).subspan(first, count));
      first += count;
    }
    EXPECT_EQ(cut, whole) << most_chunks;
  }
}

TEST(VoiceDetector, RecoversFromWildSamples) {
  using Limits = std::numeric_limits<float>;
  for (const float wild : {Limits::quiet_NaN(), Limits::infinity(), Limits::max(), 1e10f}) {
    std::vector<float> samples = built_in_clip(2);
    samples[1000] = wild;
    const std::vector<float> probabilities = detect(samples);
    EXPECT_THAT(probabilities, Each(testing::FloatNear(0.5f, 0.5f))) << wild;
    EXPECT_GT(share_of_speech(probabilities), 0.8) << wild;
  }
}

TEST(VoiceDetector, RefusesSizesThatDoNotMatch) {
  std::vector<float> probabilities(2);
  EXPECT_THROW(VoiceDetector().detect(tone(kVoiceChunkSamples), probabilities), Error);
  EXPECT_THROW(VoiceDetector().detect(tone(2 * kVoiceChunkSamples + 1), probabilities), Error);
}

TEST(BuiltInClips, AreTheWholeOfTheirFiles) {
  EXPECT_EQ(built_in_clip(0), decode("src/audio/clips/short.opus"));
  EXPECT_EQ(built_in_clip(1), decode("src/audio/clips/medium.opus"));
  EXPECT_EQ(built_in_clip(2), decode("src/audio/clips/long.opus"));
  EXPECT_THROW(built_in_clip(-1), Error);
  EXPECT_THROW(built_in_clip(kBuiltInClips), Error);
}

TEST(BuiltInClips, HaveTheirLengthsAndSpeakAtOnce) {
  for (int index = 0; index < kBuiltInClips; ++index) {
    const std::vector<float> samples = built_in_clip(index);
    EXPECT_NEAR(static_cast<double>(samples.size()) / kSampleRate, 3.0 * (index + 1), 0.6);
    const std::vector<float> probabilities = detect(samples);
    EXPECT_TRUE(std::any_of(probabilities.begin(), probabilities.begin() + kChunksPerSecond / 5, is_speech)) << index;
    EXPECT_GT(share_of_speech(probabilities), 0.8) << index;
  }
}

}  // namespace
}  // namespace fluister
