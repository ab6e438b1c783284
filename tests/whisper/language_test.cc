#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>

#include "fluister/languages.h"
#include "whisper/language/audio_survey.h"
#include "whisper/language/chinese.h"
#include "whisper/miniature.h"
#include "whisper/search/punctuation.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

// The other languages share what is left.
LanguageProbabilities likely(const std::map<std::string, float>& probabilities) {
  float left = 1;
  for (const auto& [code, probability] : probabilities) left -= probability;
  LanguageProbabilities all(kLanguageCount, std::max(left, 0.0f) / (kLanguageCount - probabilities.size()));
  for (const auto& [code, probability] : probabilities) all[find_language(code)] = probability;
  return all;
}

std::string_view chosen(const std::map<std::string, float>& probabilities, const char* expected, int frames = 2000) {
  return language_code(choose_language(likely(probabilities), find_language(expected), frames));
}

TEST(LanguageChoice, OnlyClearEvidenceReplacesTheExpectedLanguage) {
  EXPECT_EQ(chosen({{"de", 0.95f}, {"en", 0.02f}}, "en"), "de");
  EXPECT_EQ(chosen({{"de", 0.75f}, {"en", 0.2f}}, "en"), "en") << "an accent";
  EXPECT_EQ(chosen({{"cy", 0.4f}, {"en", 0.05f}}, "en"), "en") << "noise";
  EXPECT_EQ(chosen({{"fr", 0.99f}}, "en", 100), "en") << "a borrowed phrase";
  EXPECT_EQ(chosen({{"fr", 0.8f}}, "en", 300), "en");
  EXPECT_EQ(chosen({{"da", 0.99f}}, "no"), "no") << "languages that the model confuses";
}

TEST(LanguageChoice, AmbiguousAudioIsCutWhereTheOddsChangeEvenIfTheProbesFavourOneLanguage) {
  const std::vector<float> speech(2000, 0.9f);
  const auto cut = [&](float second, float in_last_phrases) {
    std::vector<Phrase> phrases;
    for (int start = 0; start < 2000; start += 400) {
      const float own = start < 1200 ? 0.01f : in_last_phrases;
      phrases.push_back({{start, start + 400}, likely({{"en", 0.6f}, {"nl", 0.4f - own}, {"pt", own}})});
    }
    return split_if_ambiguous(likely({{"nl", 1 - second}, {"pt", second}}), phrases, speech);
  };
  const auto at_the_change = ElementsAre(FieldsAre(FieldsAre(0, 1200), find_language("nl")),
                                         FieldsAre(FieldsAre(1200, 2000), find_language("pt")));
  EXPECT_THAT(cut(0.3f, 0.1f), at_the_change);
  EXPECT_THAT(cut(0.01f, 0.35f), at_the_change);
  EXPECT_THAT(cut(0.01f, 0.1f), IsEmpty());
}

TEST(LanguageChoice, AnAccentIsNotTakenForWelshButWelshIs) {
  const auto best = [](float welsh) {
    return language_code(most_probable_language(with_prior(likely({{"cy", welsh}, {"en", 1 - welsh}}))));
  };
  EXPECT_EQ(best(0.67f), "en");
  EXPECT_EQ(best(0.97f), "cy");
}

// Phrases of 3 s with pauses between them, in which VAD gives `probability`.
std::vector<float> phrases_of(int count, float probability) {
  std::vector<float> speech;
  for (int phrase = 0; phrase < count; ++phrase) {
    speech.insert(speech.end(), 10, 0);
    speech.insert(speech.end(), 280, probability);
    speech.insert(speech.end(), 10, 0);
  }
  return speech;
}

AudioSurvey survey_of(std::span<const float> speech, LanguageRequest request, const LanguageProbabilities& whole,
                      const std::vector<LanguageProbabilities>& probes) {
  AudioSurveyor surveyor(speech, request);
  surveyor.sample_features(std::vector<float>(1500), 1);
  surveyor.accept_whole(whole);
  EXPECT_EQ(surveyor.needs_probes(), !probes.empty());
  if (!probes.empty()) {
    EXPECT_EQ(surveyor.probe_inputs().size(), probes.size());
    surveyor.accept_probes(probes);
  }
  return surveyor.finish();
}

class AudioSurveyTest : public testing::Test {
 protected:
  const int english = find_language("en");
  const int dutch = find_language("nl");
  const LanguageProbabilities in_english = likely({{"en", 0.999f}});
  const LanguageProbabilities in_dutch = likely({{"nl", 0.999f}});
  const LanguageProbabilities mixed = likely({{"en", 0.6f}, {"nl", 0.4f}});
  const std::vector<float> speech = phrases_of(4, 0.95f);
  const std::vector<float> music = std::vector(800, with_sound(0, true));
};

TEST_F(AudioSurveyTest, TheLanguageChangesInThePauseBetweenTwoPhrases) {
  EXPECT_THAT(
      survey_of(speech, {.finds_changes = true}, mixed, {in_english, in_english, in_english, in_dutch}).passages,
      ElementsAre(FieldsAre(FieldsAre(0, 900), english), FieldsAre(FieldsAre(900, 1200), dutch)));
}

TEST_F(AudioSurveyTest, OnePhraseInTheMiddleCausesACutOnlyIfTheWholeAudioHasItsLanguageToo) {
  const std::vector probes = {in_english, in_dutch, in_english, in_english};
  EXPECT_THAT(survey_of(speech, {.finds_changes = true}, likely({{"en", 0.95f}}), probes).passages, IsEmpty());
  EXPECT_EQ(survey_of(speech, {.finds_changes = true}, mixed, probes).passages.size(), 2u);
}

TEST_F(AudioSurveyTest, WithALanguageGivenOnlyTheOtherPassagesAreListed) {
  const LanguageRequest request = {.given = english, .finds_changes = true};
  EXPECT_THAT(survey_of(speech, request, mixed, {in_dutch, in_dutch, in_english, in_english}).passages,
              ElementsAre(FieldsAre(FieldsAre(0, 600), dutch)));
  EXPECT_THAT(survey_of(speech, request, in_english, {}).passages, IsEmpty());
  const AudioSurvey foreign = survey_of(speech, request, in_dutch, {});
  EXPECT_EQ(foreign.language.language, english);
  EXPECT_THAT(foreign.passages, ElementsAre(FieldsAre(FieldsAre(0, 1200), dutch)));
}

TEST_F(AudioSurveyTest, MusicIsSungWhereTheModelIsSureOfALanguage) {
  const LanguageProbabilities unsure = likely({{"en", 0.65f}});
  const std::vector<Phrase> phrases = cut_into_phrases(music);
  ASSERT_EQ(phrases.size(), 2u);
  const AudioSurvey song = survey_of(music, {}, in_dutch, {unsure, likely({{"en", 0.5f}, {"nl", 0.3f}})});
  EXPECT_THAT(song.instrumental, ElementsAre(FieldsAre(0, phrases[0].frames.end)));
  EXPECT_THAT(song.singing, ElementsAre(FieldsAre(phrases[0].frames.end, 800)));
  const AudioSurvey instruments = survey_of(music, {.given = english}, unsure, {});
  EXPECT_THAT(instruments.singing, IsEmpty());
  EXPECT_EQ(instruments.instrumental.size(), 2u);
}

TEST_F(AudioSurveyTest, AFaintWordIsNotTakenForNoise) {
  std::vector<float> faint(150);
  std::fill_n(&faint[30], 40, 0.3f);
  EXPECT_THAT(survey_of(faint, {}, likely({{"en", 0.6f}}), {}).instrumental, IsEmpty());
  EXPECT_EQ(survey_of(faint, {}, likely({{"nn", 0.4f}}), {}).instrumental.size(), 1u);
}

TEST(Phrases, CoverAnyAudioAndProbeOnlyRowsThatExist) {
  std::minstd_rand random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<float> speech;
    const std::size_t frames = round < 5 ? round + 1 : 1 + random() % 3000;
    while (speech.size() < frames)
      speech.insert(speech.end(), 1 + random() % 400, static_cast<float>(random() % 10) / 10);
    speech.resize(frames);
    const std::vector<Phrase> phrases = cut_into_phrases(speech);
    EXPECT_LE(phrases.size(), std::size_t{kMaxPhrases});
    const int rows = static_cast<int>(frames + 1) / 2;
    int end = 0;
    for (const Phrase& phrase : phrases) {
      EXPECT_EQ(phrase.frames.begin, end);
      ASSERT_GT(end = phrase.frames.end, phrase.frames.begin);
      EXPECT_THAT(rows_to_probe(phrase.frames, speech, rows),
                  testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(rows))));
    }
    EXPECT_EQ(end, std::ssize(speech));
  }
}

TEST(Chinese, TheScriptIsThatOfTheTagOrElseOfThePrompt) {
  using enum ChineseScript;
  const int mandarin = find_language("zh");
  EXPECT_EQ(script_for(mandarin, {}), simplified);
  EXPECT_EQ(script_for(find_language("yue"), {}), traditional);
  EXPECT_EQ(script_for(mandarin, {.prompt = "這個"}), traditional);
  EXPECT_EQ(script_for(mandarin, {.language = "zh-CN", .prompt = "這個"}), simplified);
  EXPECT_EQ(script_for(find_language("ja"), {}), std::nullopt);
  EXPECT_EQ(script_for(mandarin, {.task = Task::translate}), std::nullopt);
  EXPECT_EQ(script_for(mandarin, {.sequential = true}), std::nullopt);
  EXPECT_EQ(script_for(mandarin, {.language = "zh-TW", .sequential = true}), traditional);
}

TEST(Chinese, ConvertedTokensKeepTheirTimesAndProbabilities) {
  const Tokenizer& tokenizer = miniature_description().tokenizer;
  const Token time = tokenizer.special().first_timestamp;
  Attempt attempt = {{.tokens = tokenizer.encode("a這b")}};
  ASSERT_EQ(attempt.tokens.size(), 5u) << "the character is cut into three tokens";
  attempt.tokens.push_back(time);
  attempt.probabilities = {0.1f, 0.2f, 0.3f, 0.4f, 0.5f, 1};
  std::vector<int> frames = {0, 10, 20, 30, 40, 50, 50};
  convert_to_script(attempt, frames, ChineseScript::simplified, tokenizer);
  EXPECT_EQ(tokenizer.decode(attempt.tokens), "a这b");
  EXPECT_EQ(attempt.tokens.back(), time);
  EXPECT_THAT(attempt.probabilities, ElementsAre(0.1f, 0.2f, 0.3f, 0.4f, 0.5f, 1));
  EXPECT_THAT(frames, ElementsAre(0, 10, 20, 30, 40, 50, 50));
}

TEST(Punctuation, MarksAreFavouredOnlyAfterManyWordsWithoutOne) {
  const Tokenizer& tokenizer = miniature_description().tokenizer;
  const PunctuationBias bias(tokenizer);
  EXPECT_EQ(bias.unpunctuated_words(tokenizer.encode(" so, it's a day"), 10), 3);
  EXPECT_EQ(bias.unpunctuated_words(tokenizer.encode(" it's a day"), 10), 13);
  EXPECT_EQ(bias.unpunctuated_words(tokenizer.encode("你好，今天很好")), 2);
  const auto raised_after = [&](float words, const char* text) {
    std::vector<float> logits(tokenizer.size());
    bias.apply(words, logits);
    return logits[tokenizer.encode(text).at(0)];
  };
  EXPECT_EQ(raised_after(15, ","), 0);
  EXPECT_GT(raised_after(30, ","), raised_after(20, ","));
  EXPECT_EQ(raised_after(1000, "."), raised_after(50, "."));
  EXPECT_EQ(raised_after(50, "a"), 0);
}

}  // namespace
}  // namespace fluister
