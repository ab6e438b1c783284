#include "audio/window_boundaries.h"

#include <gmock/gmock.h>

#include <random>
#include <vector>

#include "fluister/stages.h"

namespace fluister {
namespace {

constexpr int kInSight = kWindowFrames + kLookaheadFrames;

// Speech throughout, but for pauses of {first frame, length}.
std::vector<float> speech_with(int frames, std::initializer_list<std::pair<int, int>> pauses) {
  std::vector<float> speech(frames, 0.9f);
  for (const auto& [first, length] : pauses) std::fill_n(speech.begin() + first, length, 0.02f);
  return speech;
}

TEST(WindowBoundaries, OnlyALongSilenceAtTheStartIsSkipped) {
  EXPECT_THAT(find_start(speech_with(500, {{0, 100}}), false), testing::FieldsAre(0, true));
  EXPECT_THAT(find_start(speech_with(500, {{0, 101}}), false), testing::FieldsAre(71, true));
  EXPECT_THAT(find_start(speech_with(500, {{0, 50}}), true), testing::FieldsAre(20, true));
  EXPECT_THAT(find_start(speech_with(500, {{0, 500}}), false), testing::FieldsAre(470, false));
}

TEST(WindowBoundaries, AWindowEndsInItsBestLatePause) {
  const auto speech = speech_with(kInSight, {{500, 200}, {2000, 80}, {2600, 20}, {2950, 90}});
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses), 2040);
  EXPECT_EQ(find_end(speech, Boundaries::at_timestamps), kWindowFrames);
}

TEST(WindowBoundaries, APauseThatNoiseBreaksUpIsStillALongOne) {
  auto speech = speech_with(kInSight, {{2100, 40}, {2150, 50}, {2210, 30}, {2600, 30}});
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses), 2615);
  for (const int alarm : {2140, 2200}) std::fill_n(&speech[alarm], 10, 0.25f);
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses), 2175);
}

TEST(WindowBoundaries, WithoutAPauseItEndsWhereSpeechIsLeastLikely) {
  auto speech = speech_with(kInSight, {});
  speech[100] = 0.3f;
  speech[2500] = 0.6f;
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses), 2500);
}

TEST(WindowBoundaries, ALongPauseAtTheVeryEndSeparatesLanguages) {
  const std::vector<float> speech = speech_with(kInSight, {{2550, 30}, {2910, 180}});
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses), 2565);
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses, Languages::several), 2960);
}

TEST(WindowBoundaries, ALongSilenceEndsAWindowAndAShortClipStaysWhole) {
  for (const Boundaries borders : {Boundaries::at_pauses, Boundaries::at_timestamps}) {
    EXPECT_EQ(find_end(speech_with(kInSight, {{300, 400}}), borders), 350);
    EXPECT_EQ(find_end(speech_with(kWindowFrames, {{300, 399}, {2000, 100}}), borders), kWindowFrames);
    EXPECT_EQ(find_end(speech_with(1000, {{900, 100}}), borders), 1000);
    EXPECT_EQ(find_end(speech_with(1000, {{800, 200}}), borders), 850);
  }
}

TEST(WindowBoundaries, EveryWindowHasSpeechAndFits) {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<float> speech;
    for (bool speaks = true; speech.size() < kInSight; speaks = !speaks) {
      speech.insert(speech.end(), 1 + random() % (speaks ? 900 : 450), speaks ? 0.9f : 0.0f);
    }
    speech.resize(trial % 2 == 0 ? kInSight : 1 + random() % kInSight);
    const int end = find_end(speech, Boundaries::at_pauses);
    EXPECT_GT(end, 0);
    EXPECT_LE(end, std::min<int>(kWindowFrames, speech.size()));
  }
}

TEST(WindowBoundaries, TheLastSpeechIsCountedWithoutPauses) {
  const auto speech = speech_with(200, {{150, 20}, {190, 10}});
  EXPECT_EQ(start_of_last_speech(speech, 1), 189);
  EXPECT_EQ(start_of_last_speech(speech, 30), 140);
  EXPECT_EQ(start_of_last_speech(speech, 171), 0);
}

}  // namespace
}  // namespace fluister
