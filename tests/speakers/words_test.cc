#include <gmock/gmock.h>

#include "speakers/word_speakers.h"

namespace fluister::speakers {
namespace {

using testing::ElementsAre;

// Each word takes half a second, and is one token.
Segment segment_of(const std::vector<std::string>& words) {
  Segment segment;
  for (const std::string& word : words) {
    segment.words.push_back({word, segment.end, segment.end + 0.5});
    segment.token_details.push_back(segment.words.back());
    segment.tokens.push_back(static_cast<Token>(segment.tokens.size()));
    segment.text += word;
    segment.end += 0.5;
  }
  return segment;
}

TEST(WordSpeakers, AShortReplyGoesToItsOwnSpeaker) {
  const std::vector segments = {segment_of({" Is", " it?", " Yes.", " Good."})};
  EXPECT_THAT(speakers_of_words(segments, std::vector<Turn>{{0, 1.1, 0}, {1.1, 1.45, 1}, {1.5, 2, 0}}),
              ElementsAre(0, 0, 1, 0));
}

TEST(WordSpeakers, AReplyThatIncludesThePauseBeforeItGoesToItsOwnSpeaker) {
  const std::vector segments = {Segment{.words = {{" Fever?", 0, 0.5}, {" No.", 0.5, 2.2}, {" Good.", 2.5, 3}}}};
  EXPECT_THAT(speakers_of_words(segments, std::vector<Turn>{{0, 0.9, 0}, {1.8, 2.3, 1}, {2.5, 3, 0}}),
              ElementsAre(0, 1, 0));
}

TEST(WordSpeakers, AnInterjectionTakesNoWordOutOfASentence) {
  const std::vector segments = {segment_of({" I", " went", " home", " early."})};
  EXPECT_THAT(speakers_of_words(segments, std::vector<Turn>{{0, 1, 1}, {1, 1.5, 0}, {1.5, 2, 1}}),
              ElementsAre(1, 1, 1, 1));
}

TEST(WordSpeakers, WordsOutsideAllTurnsStillGetASpeaker) {
  const std::vector segments = {segment_of({" Well.", " No."})};
  EXPECT_THAT(speakers_of_words(segments, std::vector<Turn>{{1.05, 2, 1}, {5, 6, 0}}), ElementsAre(1, 1));
  EXPECT_THAT(speakers_of_words(segments, {}), ElementsAre(0, 0));
}

TEST(WordSpeakers, SplittingKeepsEveryWordAndTokenOnce) {
  Segment whole = segment_of({" Is", " 世?", " Yes."});
  // A timestamp at each end, and the rest of a character before the cut.
  for (const int place : {3, 2, 0}) {
    whole.tokens.insert(whole.tokens.begin() + place, 10 + place);
    whole.token_details.insert(whole.token_details.begin() + place, TimedText());
  }
  const std::vector<Segment> parts =
      split_by_speaker(std::vector{whole, Segment()}, std::vector<std::string>{"A", "A", "B"});
  ASSERT_EQ(parts.size(), 3);
  EXPECT_EQ(std::tie(parts[0].text, parts[0].speaker, parts[0].end), std::make_tuple(" Is 世?", "A", 1.0));
  EXPECT_EQ(std::tie(parts[1].text, parts[1].speaker, parts[1].start), std::make_tuple(" Yes.", "B", 1.0));
  EXPECT_THAT(parts[0].tokens, ElementsAre(10, 0, 1, 12));
  EXPECT_THAT(parts[1].tokens, ElementsAre(2, 13));
  EXPECT_EQ(std::tie(parts[2].id, parts[2].speaker), std::make_tuple(2, "B"));
}

}  // namespace
}  // namespace fluister::speakers
