#include "engine/word_times.h"

#include <gmock/gmock.h>

#include <vector>

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::Pair;

// Of three words, of which the second is spoken from 2 to 3 s, and the others are aligned with `edges`.
std::vector<std::pair<double, double>> times_with_edges(float edges) {
  std::vector<float> speech(500);
  std::fill_n(&speech[50], 50, edges);
  std::fill_n(&speech[200], 100, 0.9f);
  std::fill_n(&speech[450], 50, edges);
  Segment segment = {.start = 0.5, .end = 5};
  segment.token_details = {{" To", 0.5, 1, 1}, {" relieve", 1, 4.5, 1}, {" her", 4.5, 5, 1}};
  time_words({&segment, 1}, {0, speech});
  std::vector<std::pair<double, double>> times;
  for (const TimedText& word : segment.words) times.emplace_back(word.start, word.end);
  return times;
}

TEST(WordTimes, AWordThatIsAlignedWithMusicJoinsTheOthers) {
  EXPECT_THAT(times_with_edges(0.3f), ElementsAre(Pair(1.2, 1.7), Pair(1.7, 3.5), Pair(3.5, 4)));
}

TEST(WordTimes, OneThatIsSurelySpokenStays) {
  EXPECT_THAT(times_with_edges(0.9f), ElementsAre(Pair(0.5, 1), Pair(1.7, 3.5), Pair(4.5, 5)));
}

}  // namespace
}  // namespace fluister
