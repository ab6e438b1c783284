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
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses).frame, 2040);
  EXPECT_EQ(find_end(speech, Boundaries::at_timestamps).frame, kWindowFrames);
}

TEST(WindowBoundaries, APauseThatNoiseBreaksUpIsStillALongOne) {
  auto speech = speech_with(kInSight, {{2100, 40}, {2150, 50}, {2210, 30}, {2600, 30}});
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses).frame, 2615);
  for (const int alarm : {2140, 2200}) std::fill_n(&speech[alarm], 10, 0.25f);
  EXPECT_EQ(find_end(speech, Boundaries::at_pauses).frame, 2175);
}

TEST(WindowBoundaries, WithoutAPauseAWindowIsOpenEnded) {
  EXPECT_THAT(find_end(speech_with(kInSight, {}), Boundaries::at_pauses), testing::FieldsAre(kWindowFrames, true));
  EXPECT_THAT(find_end(speech_with(kInSight, {{2500, 20}}), Boundaries::at_pauses), testing::FieldsAre(2510, false));
  EXPECT_THAT(find_end(speech_with(kWindowFrames, {}), Boundaries::at_pauses),
              testing::FieldsAre(kWindowFrames, false));
}

// Speech throughout, but for music of {first frame, length}.
std::vector<float> speech_with_music(std::initializer_list<std::pair<int, int>> pieces,
                                     float speech_probability = 0.95f) {
  std::vector<float> speech(kInSight, speech_probability);
  for (const auto& [first, length] : pieces) std::fill_n(speech.begin() + first, length, with_sound(0.02f, true));
  return speech;
}

TEST(WindowBoundaries, MusicNextToSpeechGetsAWindowOfItsOwn) {
  const std::vector<float> intro = speech_with_music({{0, 1000}});
  EXPECT_THAT(find_start(intro, false), testing::FieldsAre(0, true));
  EXPECT_THAT(find_end(intro, Boundaries::at_pauses), testing::FieldsAre(970, false));
  EXPECT_THAT(find_end(speech_with_music({{500, 1000}}), Boundaries::at_pauses), testing::FieldsAre(550, false));
}

TEST(WindowBoundaries, BriefMusicBeforeSpeechIsSkipped) {
  EXPECT_THAT(find_start(speech_with_music({{0, 300}}), false), testing::FieldsAre(270, true));
}

TEST(WindowBoundaries, ASongIsNeitherSkippedNorCutWhereVadFindsPauses) {
  const std::vector<float> song = speech_with_music({{0, 300}, {500, 1000}, {2000, 100}}, 0.6f);
  EXPECT_THAT(find_start(song, false), testing::FieldsAre(0, true));
  EXPECT_THAT(find_end(song, Boundaries::at_pauses), testing::FieldsAre(kWindowFrames, true));
}

TEST(WindowBoundaries, ALongSilenceEndsAWindowAndAShortClipStaysWhole) {
  for (const Boundaries boundaries : {Boundaries::at_pauses, Boundaries::at_timestamps}) {
    EXPECT_EQ(find_end(speech_with(kInSight, {{300, 400}}), boundaries).frame, 350);
    EXPECT_EQ(find_end(speech_with(kWindowFrames, {{300, 399}, {2000, 100}}), boundaries).frame, kWindowFrames);
    EXPECT_EQ(find_end(speech_with(1000, {{900, 100}}), boundaries).frame, 1000);
    EXPECT_EQ(find_end(speech_with(1000, {{800, 200}}), boundaries).frame, 850);
  }
}

TEST(WindowBoundaries, EveryWindowHasSpeechAndFits) {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<float> speech;
    for (bool speaks = true; speech.size() < kInSight; speaks = !speaks) {
      speech.insert(speech.end(), 1 + random() % (speaks ? 900 : 450),
                    speaks ? 0.9f : with_sound(0, random() % 2 == 0));
    }
    speech.resize(trial % 2 == 0 ? kInSight : 1 + random() % kInSight);
    const int end = find_end(speech, Boundaries::at_pauses).frame;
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
