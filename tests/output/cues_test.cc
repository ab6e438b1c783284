#include "output/cues.h"

#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "support/throws_error.h"
#include "text/words.h"

namespace fluister {
namespace {

using testing::ElementsAre;

// Each word lasts `seconds`, and a "_" is a pause of the same length.
Transcript spoken(const std::string& text, double seconds = 0.25) {
  Segment segment;
  std::istringstream words(text);
  for (std::string word; words >> word; segment.end += seconds) {
    if (word != "_") segment.words.push_back({' ' + word, segment.end, segment.end + seconds});
  }
  return {.segments = {segment}};
}

// The lines of a cue are joined with "|".
std::vector<std::string> texts_of(const Transcript& transcript, const SubtitleOptions& options = {}) {
  std::vector<std::string> texts;
  for (const Cue& cue : make_cues(transcript, options)) {
    std::string& text = texts.emplace_back();
    for (const CueWord& word : cue.words)
      text += (word.starts_line ? "|" : word.after_space && !text.empty() ? " " : "") + word.text;
  }
  return texts;
}

// A transcript of segments with the given starts, ends and texts.
Transcript timed(std::initializer_list<TimedText> parts, const char* language = "en") {
  Transcript transcript = {.language = language, .duration = 60};
  for (const TimedText& part : parts)
    transcript.segments.push_back({.start = part.start, .end = part.end, .text = part.text});
  return transcript;
}

std::vector<std::pair<int, int>> times_of(const Transcript& transcript, const SubtitleOptions& options = {}) {
  std::vector<std::pair<int, int>> times;
  for (const Cue& cue : make_cues(transcript, options)) times.emplace_back(cue.start, cue.end);
  return times;
}

TEST(Cues, EndAtSentencesAndPausesButNotAtAbbreviations) {
  EXPECT_THAT(texts_of(spoken("Ask Mr. Smith. \"Why not?\" he _ _ said", 0.5)),
              ElementsAre("Ask Mr. Smith.", "\"Why not?\"", "he", "said"));
  EXPECT_THAT(texts_of(spoken("It was Roe vs. Wade. It ended.", 0.5)),
              ElementsAre("It was Roe vs. Wade.", "It ended."));
  Transcript german = spoken("Es ist das 25. Jahr. Es regnet.", 0.5);
  german.language = "de";
  EXPECT_THAT(texts_of(german), ElementsAre("Es ist das 25. Jahr.", "Es regnet."));
}

TEST(Cues, AShortAnswerIsHeldOrJoinedWithItsNeighbour) {
  using testing::Pair;
  const Transcript alone = timed({{" Yes.", 1, 1.02}});
  EXPECT_THAT(times_of(alone), ElementsAre(Pair(1000, 1834)));
  EXPECT_THAT(times_of(alone, {.min_seconds = 0, .max_characters_per_second = 0}), ElementsAre(Pair(1000, 1020)));
  EXPECT_THAT(texts_of(spoken("Yes. No. Maybe.", 0.1)), ElementsAre("Yes. No. Maybe."));
}

TEST(Cues, FastSpeechIsExtendedIntoFreeTimeAndCuesKeepAGap) {
  using testing::Pair;
  const Transcript fast = timed({{" This sentence has forty letters in all.", 0, 1}, {" One.", 5, 6}, {" Two.", 6, 7}});
  EXPECT_THAT(times_of(fast), ElementsAre(Pair(0, 2000), Pair(5000, 5916), Pair(6000, 7000)));
  EXPECT_THAT(times_of(fast, {.max_characters_per_second = 10, .min_gap = 0}),
              ElementsAre(Pair(0, 4000), Pair(5000, 6000), Pair(6000, 7000)));
}

TEST(Cues, LinesBreakBetweenPhrasesAndNotWithinNames) {
  const Transcript article = timed({{" We walked all along the river to see old friends", 0, 4}});
  EXPECT_THAT(texts_of(article), ElementsAre("We walked all along the river|to see old friends"));
  EXPECT_THAT(texts_of(article, {.breaks_between_phrases = false}),
              ElementsAre("We walked all along the|river to see old friends"));
  EXPECT_THAT(texts_of(timed({{" Yesterday I met Angela Merkel somewhere nearby", 0, 4}})),
              testing::Each(testing::HasSubstr("Angela Merkel")));
}

TEST(Cues, ChineseAndJapaneseBreakBetweenPhrases) {
  EXPECT_THAT(texts_of(timed({{"今天天气很好", 0, 2}, {"我们去公园散步", 2, 4}}, "zh")),
              ElementsAre("今天天气很好", "我们去公园散步"));
  EXPECT_THAT(
      texts_of(timed({{"私たちは新しい図書館で勉強しました", 0, 4}}, "ja"), {.max_line_width = 12}),
      ElementsAre(testing::AnyOf("私たちは新しい|図書館で勉強しました", "私たちは新しい図書館で|勉強しました")));
}

TEST(Cues, SegmentsThatOverlapOrAreOutOfOrderKeepTheirTimes) {
  using testing::Pair;
  EXPECT_THAT(times_of(timed({{" One.", 10, 12}, {" Two.", 20, 22}, {" Early.", 1, 2}, {" Over.", 20, 21}})),
              ElementsAre(Pair(1000, 2000), Pair(10'000, 12'000), Pair(20'000, 22'000), Pair(20'000, 21'000)));
}

TEST(Cues, ACorrectedSegmentNeedsNoLeadingSpace) {
  EXPECT_THAT(texts_of(timed({{" I think that,", 0, 2}, {"in the end, it works.", 2, 4}})),
              ElementsAre("I think that, in the end, it works."));
}

TEST(Cues, EachRightToLeftLineIsAnEmbedding) {
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  const std::string lines = "\n\u202bمرحبا\u202c\n\u202bبالعالم.\u202c\n";
  EXPECT_THAT(format_transcript(timed({{" مرحبا بالعالم.", 0, 2}}, "ar"), OutputFormat::srt, {.max_line_width = 10}),
              testing::HasSubstr(lines));
}

TEST(Cues, ALongSentenceIsCutAtACommaIntoEvenLines) {
  EXPECT_THAT(
      texts_of(spoken("After lunch we went into town to look for a new table, but all of the shops were closed.")),
      ElementsAre("After lunch we went into town|to look for a new table,", "but all of the shops were closed."));
}

TEST(Cues, AChannelsLabelTakesRoomInTheFirstLine) {
  const Transcript transcript = {.segments = {{.end = 2, .text = " one two three four", .channel = 1}}};
  EXPECT_THAT(texts_of(transcript, {.max_line_width = 20}), ElementsAre("one|two three four"));
}

TEST(Cues, SlowSpeechIsCutAtSevenSeconds) {
  EXPECT_THAT(texts_of(spoken("a b c d e f g h", 1)), ElementsAre("a b c d", "e f g h"));
}

TEST(Cues, ScriptsWithoutSpacesBreakBetweenCharactersButNotBeforeTheirPunctuation) {
  const Transcript transcript = {.segments = {{.end = 4, .text = "今日は、「東京」へ行った。Wi-Fiがない。"}}};
  EXPECT_THAT(texts_of(transcript, {.max_line_width = 4, .max_line_count = 1}),
              ElementsAre("今日は、", "「東京」", "へ行っ", "た。", "Wi-Fi", "がない。"));
}

TEST(Cues, HighlightingShowsACueForEachWord) {
  EXPECT_EQ(format_transcript(spoken("a _ b&"), OutputFormat::vtt, {.highlight_words = true}),
            "WEBVTT\n\n00:00.000 --> 00:00.500\n<u>a</u> b&amp;\n\n00:00.500 --> 00:00.750\na <u>b&amp;</u>\n\n");
  EXPECT_EQ(format_transcript(spoken("a _ b"), OutputFormat::lrc, {.highlight_words = true}),
            "[00:00.00]<00:00.00>a <00:00.50>b\n[00:00.75]\n");
}

TEST(Cues, RandomWordsRespectEveryLimitAndStayWhole) {
  const std::vector<std::string> pieces = {
      " a", " word", " überlang,", " end.", "世", "界。", " incomprehensibilities"};
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int trial = 0; trial < 200; ++trial) {
    const SubtitleOptions options = {up_to(42), up_to(3), up_to(12)};
    Segment segment;
    std::string expected;
    for (int i = 0; i < 40; ++i) {
      const double start = segment.end + (up_to(9) == 1 ? 1.5 : 0);
      segment.end = start + std::array{0.0, 0.0, 0.3, 0.9, 9.0}[random() % 5];
      expected +=
          plain_line(segment.words.emplace_back(TimedText{pieces[random() % pieces.size()], start, segment.end}).text) +
          '/';
    }
    std::string found;
    std::int64_t time = 0;
    for (const Cue& cue : make_cues({.segments = {segment}}, options)) {
      ASSERT_LE(time, cue.start);
      ASSERT_LT(cue.start, time = cue.end);
      ASSERT_LE(cue.end - cue.start, 7000);
      ASSERT_LE(std::ssize(cue.words), *options.max_words);
      int lines = 1;
      int width = 0;
      for (const CueWord& word : cue.words) {
        const bool alone = word.starts_line || width == 0;
        width = character_count(word.text) + (alone ? 0 : width + (word.after_space ? 1 : 0));
        ASSERT_TRUE(alone || width <= options.max_line_width);
        ASSERT_LE(lines += word.starts_line ? 1 : 0, options.max_line_count);
        found += word.text + '/';
      }
    }
    ASSERT_EQ(found, expected);
  }
}

TEST(Cues, ALimitOfZeroIsRefused) {
  EXPECT_THAT([] { format_transcript({}, OutputFormat::srt, {.max_line_count = 0}); },
              throws_error(ErrorKind::invalid_argument, "lines of a cue"));
}

}  // namespace
}  // namespace fluister
