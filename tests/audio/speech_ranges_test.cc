#include <gmock/gmock.h>

#include <random>

#include "fluister/voice.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

using ChunkRanges = std::vector<std::pair<long, long>>;

constexpr double kChunk = 0.032;

// Each character is a chunk: '#' is speech, '+' lies between the thresholds, and '.' is silence.
ChunkRanges speech_of(std::string_view picture, const SpeechOptions& options) {
  std::vector<float> probabilities;
  for (const char mark : picture) probabilities.push_back(mark == '#' ? 0.9f : mark == '+' ? 0.4f : 0);
  ChunkRanges ranges;
  for (const auto [start, end] : find_speech(probabilities, options)) {
    ranges.emplace_back(std::lround(start / kChunk), std::lround(end / kChunk));
  }
  return ranges;
}

TEST(SpeechRanges, LongSpeechIsSplitAtItsLongestOrItsLastPause) {
  SpeechOptions options = {.shortest_speech = 0,
                           .shortest_pause = 1,
                           .longest_speech = 12.5 * kChunk,
                           .margin = 0,
                           .shortest_splitting_pause = 1.5 * kChunk};
  const char* picture = "##...##..#.#####";
  EXPECT_EQ(speech_of(picture, options), ChunkRanges({{0, 2}, {5, 16}}));
  options.splits_at_longest_pause = false;
  EXPECT_EQ(speech_of(picture, options), ChunkRanges({{0, 7}, {9, 16}}));
  options.shortest_splitting_pause = 3.5 * kChunk;
  EXPECT_EQ(speech_of(picture, options), ChunkRanges({{0, 7}, {7, 16}}));
}

TEST(SpeechRanges, FollowTheOptions) {
  const SpeechOptions bare = {.shortest_speech = 0, .shortest_pause = 0, .margin = 0};
  EXPECT_EQ(speech_of("", bare), ChunkRanges());
  EXPECT_EQ(speech_of("++##++.+.#", bare), ChunkRanges({{2, 6}, {9, 10}}));
  EXPECT_EQ(speech_of("#..#...#", {.shortest_speech = 0, .shortest_pause = 2.5 * kChunk, .margin = 0}),
            ChunkRanges({{0, 4}, {7, 8}}));
  EXPECT_EQ(speech_of("#.##", {.shortest_speech = 1.5 * kChunk, .shortest_pause = 0, .margin = 0}),
            ChunkRanges({{2, 4}}));
  EXPECT_EQ(speech_of(".#..#....", {.shortest_speech = 0, .shortest_pause = 0, .margin = 3 * kChunk}),
            ChunkRanges({{0, 3}, {3, 8}}));
  EXPECT_EQ(speech_of("####+####", {.shortest_speech = 0, .longest_speech = 6.5 * kChunk, .margin = 0}),
            ChunkRanges({{0, 4}, {4, 9}}));
  EXPECT_THAT([] { find_speech({}, {.margin = -1}); }, throws_error(ErrorKind::invalid_argument, "0 or more"));
}

TEST(SpeechRanges, AreInOrderAndNeverTooLong) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> share;
  for (int round = 0; round < 200; ++round) {
    std::vector<float> probabilities(round);
    for (float& probability : probabilities) probability = share(random);
    const SpeechOptions options = {share(random),     std::nullopt,        share(random) / 4,
                                   share(random) / 4, 0.5 + share(random), share(random) / 5};
    double earliest = 0;
    for (const auto [start, end] : find_speech(probabilities, options)) {
      ASSERT_GE(start, earliest);
      ASSERT_GT(end, start);
      ASSERT_LE(end - start, options.longest_speech + 1e-9);
      earliest = end;
    }
    ASSERT_LE(earliest, round * kChunk + 1e-9);
  }
}

}  // namespace
}  // namespace fluister
