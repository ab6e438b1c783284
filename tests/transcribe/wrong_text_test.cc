// Text that a reader sees to be wrong at once, though it hardly shows in a word error rate.

#include <gmock/gmock.h>

#include "text/chinese_script.h"
#include "transcribe/sounds.h"
#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The languages of the segments, each run of one language once.
Words languages_of(const Transcript& transcript) {
  Words languages;
  for (const Segment& segment : transcript.segments) {
    if (languages.empty() || languages.back() != segment.language) languages.push_back(segment.language);
  }
  return languages;
}

Samples start_of_list(int seconds) {
  Samples list = samples_of("list.opus");
  list.resize(std::size_t{1} * seconds * kSampleRate);
  return list;
}

TEST(WrongText, EachTurnOfOneWindowIsWrittenInItsOwnLanguage) {
  const Model model = tiny();
  const Transcript transcript =
      transcribe(model, joined({samples_of("sample.opus"), silence(1), samples_of("german.opus")}));
  EXPECT_THAT(languages_of(transcript), ElementsAre("en", "de"));
  EXPECT_THAT(transcript.text, testing::AllOf(HasSubstr("children"), HasSubstr("Kinder")));
}

TEST(WrongText, AnIntroductionDoesNotSetTheLanguageOfTheRest) {
  std::string first;
  const Transcript transcript =
      transcribe(tiny(), joined({samples_of("german.opus"), silence(5), samples_of("list.opus")}),
                 {.on_language = [&](std::string_view code, double) { first = code; }});
  EXPECT_THAT(languages_of(transcript), ElementsAre("de", "en"));
  EXPECT_EQ(nouns_of(transcript.text), kListNouns);
  EXPECT_EQ(transcript.language, "en");
  EXPECT_THAT(first, Not(IsEmpty()));
}

TEST(WrongText, ALoneWordTakesTheLanguageOfTheSpeechBeforeIt) {
  const Samples german = samples_of("german.opus");
  const Samples word(german.begin(), german.begin() + kSampleRate * 8 / 10);
  const Samples audio = joined({samples_of("sample.opus"), silence(5), german, silence(5), word});
  const Transcript transcript = transcribe(tiny(), audio);
  EXPECT_THAT(languages_of(transcript), ElementsAre("en", "de"));
  EXPECT_GT(transcript.segments.back().start, 27);
}

TEST(WrongText, SpeechInAnotherLanguageThanTheGivenOneIsFlagged) {
  Words warnings;
  const Transcript transcript =
      transcribe(tiny(), joined({samples_of("german.opus"), silence(1), samples_of("sample.opus")}),
                 {.language = "de", .on_warning = [&](auto warning) { warnings.emplace_back(warning); }});
  EXPECT_THAT(languages_of(transcript), ElementsAre("de"));
  EXPECT_THAT(transcript.doubts, testing::Contains(testing::AllOf(Field(&Doubt::reason, Doubt::Reason::other_language),
                                                                  Field(&Doubt::language, "en"),
                                                                  Field(&Doubt::start, testing::DoubleNear(9, 1)))));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("another language (english)")));
}

TEST(WrongText, MusicBeforeSpeechGivesNoTextWhateverThePrompt) {
  const Model model = tiny();
  for (const TranscribeOptions& options : {TranscribeOptions{},
                                           {.hotwords = "Kubernetes, Grafana, PostgreSQL"},
                                           {.language = "en", .prompt = "Welcome to the show."}}) {
    const Transcript transcript = transcribe(model, joined({tones(35), samples_of("sample.opus")}), options);
    EXPECT_EQ(words_of(transcript.text), words_of(kSampleText));
    EXPECT_GT(transcript.segments.at(0).start, 34);
  }
}

TEST(WrongText, SteadyNoiseIsSkippedWithoutEncoding) {
  const Model model = tiny();
  EXPECT_NEAR(transcribe(model, pink_noise(100)).skipped, 100, 5);
  EXPECT_LE(runs_of(model, "encode"), 1);
}

TEST(WrongText, NothingIsInventedAfterAudioThatEndsInMidSentence) {
  const Model model = tiny();
  std::string left_out;
  for (int seconds = 14; seconds < 24; ++seconds) {
    const Transcript transcript =
        transcribe(model, start_of_list(seconds), {.language = "en", .word_timestamps = true, .beam_size = 1});
    int instant_words = 0;
    for (const Segment& segment : transcript.segments) {
      for (const TimedText& word : segment.words) {
        instant_words = word.end - word.start < 0.025 ? instant_words + 1 : 0;
        EXPECT_LT(instant_words, 3) << seconds << " s:" << transcript.text;
      }
    }
    for (const Doubt& doubt : transcript.doubts) left_out += doubt.left_out;
  }
  EXPECT_THAT(left_out, HasSubstr("of the"));
}

// The prompt and the prefix make the model leave out punctuation, as a window that ends in mid-sentence can.
TEST(WrongText, PunctuationComesBack) {
  const Model model = tiny();
  TranscribeOptions options = {
      .language = "en",
      .prompt = "so then we went over to the other side and we saw that there was nothing there at all",
      .prefix = "the morning train was late again so we walked along the river the water was"};
  const auto full_stops = [&] {
    return std::ranges::count(transcribe(model, joined({samples_of("sample.opus"), start_of_list(16)}), options).text,
                              '.');
  };
  EXPECT_GE(full_stops(), 5);
  options.disabled_recovery_rules = {"keep-punctuation"};
  EXPECT_LE(full_stops(), 1);
}

TEST(WrongText, APromptDoesNotMakeTheModelLoseItsTimestamps) {
  const Model model = tiny();
  const Transcript transcript =
      transcribe(model, "list.opus",
                 {.prompt = "We talk about pictures, and number them.",
                  .hotwords = "Kubernetes, Grafana, PostgreSQL",
                  .on_note = [](auto note) { EXPECT_THAT(std::string(note), Not(HasSubstr("timestamps"))); },
                  .on_warning = [](auto) {}});
  for (const Segment& segment : transcript.segments)
    EXPECT_GE(segment.tokens.front(), model.special_tokens().first_timestamp);
}

TEST(WrongText, APromptGivesTheSameResultInEveryUnicodeForm) {
  const Model model = tiny();
  EXPECT_EQ(details_of(transcribe(model, "sample.opus", {.prompt = "Cafe\u0301\u00a0de\u00a0Flore."})),
            details_of(transcribe(model, "sample.opus", {.prompt = "Café de Flore."})));
}

// The prefix makes the model write Chinese in the other script, though the audio is English.
TEST(WrongText, ChineseIsWrittenInTheScriptOfItsTag) {
  const Model model = tiny();
  EXPECT_THAT(transcribe(model, "sample.opus", {.language = "zh-CN", .prefix = "這個問題"}).text,
              HasSubstr("这个问题"));
  const Transcript transcript =
      transcribe(model, "sample.opus", {.language = "zh-TW", .prefix = "这个问题", .word_timestamps = true});
  EXPECT_THAT(transcript.text, HasSubstr("這個問題"));
  EXPECT_EQ(convert_to_script(transcript.text, ChineseScript::traditional), transcript.text);
  EXPECT_EQ(transcript.language, "zh");
}

}  // namespace
}  // namespace fluister
