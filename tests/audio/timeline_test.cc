#include "audio/decoding/timeline.h"

#include <gmock/gmock.h>

#include "audio/decoding/lost_spans.h"

namespace fluister {
namespace {

Timeline undamaged_timeline(Timeline::Clock clock = {}) {
  return {clock, [](double) { return std::nullopt; }};
}

// The silence that frames of one second get, in all.
double silence_for(Timeline& timeline, std::initializer_list<double> timestamps) {
  double silence = 0;
  for (const double timestamp : timestamps) silence += timeline.place({.timestamp = timestamp, .duration = 1}).silence;
  return silence;
}

TEST(Timeline, AGapIsALossOnlyWithEvidenceOfDamage) {
  for (const bool has_error : {false, true}) {
    Timeline timeline = undamaged_timeline();
    silence_for(timeline, {0, 1});
    EXPECT_THAT(timeline.place({.timestamp = 702, .duration = 1, .follows_error = has_error}),
                testing::FieldsAre(700, has_error ? 700 : 0));
  }
}

TEST(Timeline, ACorruptTimestampMakesNoSilenceAndNoNewClock) {
  for (const double corrupt : {-50.0, 500.0, 1e15}) {
    Timeline timeline = undamaged_timeline({.stated_end = 60});
    EXPECT_EQ(silence_for(timeline, {0, 1, corrupt, 3, 4, 10}), 5) << corrupt;
    EXPECT_EQ(timeline.first_jump(), std::nullopt);
  }
}

TEST(Timeline, AJumpOfHoursIsANewClock) {
  Timeline timeline = undamaged_timeline();
  EXPECT_EQ(silence_for(timeline, {0, 1, 9000, 9001, 9005}), 3);
  EXPECT_EQ(timeline.first_jump(), 2);
}

TEST(Timeline, ManyLongGapsDoNotAddUpToHours) {
  Timeline timeline = undamaged_timeline();
  EXPECT_EQ(silence_for(timeline, {0, 3001, 6002, 9003, 12'004, 15'005}), 3000);
}

TEST(LostSpans, SmallLossesCountOnceTheyAddUpToHalfASecond) {
  LostSpans lost;
  lost.add({1, 1.25});
  EXPECT_THAT(lost.spans(), testing::IsEmpty());
  lost.add({5, 5.125});
  lost.add({5.25, 5.375});
  EXPECT_THAT(lost.spans(), testing::ElementsAre(testing::FieldsAre(1, 1.25), testing::FieldsAre(5, 5.375)));
  EXPECT_THAT(*lost.warning("a"),
              testing::EndsWith("0.5 s of its sound cannot be read, from 1.0 to 1.2 s and from 5.0 to 5.4 s."));
}

TEST(LostSpans, ThousandsOfLossesMakeAShortListThatCoversThem) {
  LostSpans lost;
  for (int second = 0; second < 5000; ++second) lost.add({second + 0.0, second + 0.25});
  const std::vector<TimeRange> spans = lost.spans();
  ASSERT_EQ(spans.size(), 100U);
  EXPECT_EQ(spans.front().start, 0);
  EXPECT_EQ(spans.back().end, 4999.25);
  for (std::size_t i = 1; i < spans.size(); ++i) EXPECT_EQ(spans[i].start - spans[i - 1].end, 0.75);
  EXPECT_THAT(*lost.warning("a"), testing::HasSubstr("1250.0 s of its sound cannot be read, in many places"));
}

}  // namespace
}  // namespace fluister
