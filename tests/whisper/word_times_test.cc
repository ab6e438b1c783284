#include "whisper/word_times.h"

#include <gmock/gmock.h>

#include <vector>

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::Pair;

// Of the first and last word, which are aligned with `edges`. The others are spoken from 2 to 3 s, most in 0.1 s.
std::vector<std::pair<double, double>> times_with_edges(float edges) {
  std::vector<float> speech(500);
  std::fill_n(&speech[50], 50, edges);
  std::fill_n(&speech[200], 100, 0.9f);
  std::fill_n(&speech[450], 50, edges);
  Segment segment = {.start = 0.5, .end = 5};
  segment.token_details = {{" To", 0.5, 1, 1}, {" relieve", 1, 2.2, 1}};
  for (int i = 0; i < 5; ++i) segment.token_details.push_back({" a", 2.2 + 0.1 * i, 2.3 + 0.1 * i, 1});
  segment.token_details.insert(segment.token_details.end(), {{" from", 2.7, 4.5, 1}, {" both", 4.5, 5, 1}});
  time_words({&segment, 1}, {0, speech});
  const TimedText& first = segment.words.front();
  const TimedText& last = segment.words.back();
  return {{first.start, first.end}, {last.start, last.end}};
}

TEST(WordTimes, AWordThatIsAlignedWithMusicJoinsTheOthers) {
  EXPECT_THAT(times_with_edges(0.3f), ElementsAre(Pair(1.6, 1.7), Pair(3.5, 3.6)));
}

TEST(WordTimes, AWordInWhichVadFindsSpeechStays) {
  EXPECT_THAT(times_with_edges(0.9f), ElementsAre(Pair(0.8, 1), Pair(4.5, 5)));
}

}  // namespace
}  // namespace fluister
