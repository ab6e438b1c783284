#include "whisper/window_transcriber.h"

#include <gmock/gmock.h>

#include <utility>

#include "fluister/languages.h"
#include "whisper/miniature.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Reason = Doubt::Reason;

auto is_doubt(double start, double end, Reason reason, const char* left_out, const char* language = "") {
  return testing::FieldsAre(start, end, reason, left_out, std::nullopt, std::nullopt, language);
}

// Plays the model, for 20 s of speech with a pause from 9 to 10 s and none but possible speech after 19 s.
class WindowTranscriberTest : public testing::Test {
 protected:
  struct Spoken {
    double start;
    const char* text;
    double end;
  };

  WindowTranscriberTest() {
    std::vector<float> speech(2000, 0.9f);
    std::fill_n(&speech[900], 100, 0.0f);
    std::fill_n(&speech[1900], 100, 0.2f);
    start(speech);
  }

  void start(const std::vector<float>& speech, const char* language = "", bool is_open_ended = false) {
    const TranscribeOptions options = {.language = language, .prompt = "context"};
    previous = std::make_shared<PreviousText>(model, options);
    transcriber.emplace(model.tokenizer, settings_for(options),
                        AudioWindow{10000, SharedFeatures(std::vector<float>(2000 * 80)), speech, is_open_ended},
                        previous);
  }

  // With `frames`, the start of each token and then their end, it was aligned.
  void answer(std::initializer_list<Spoken> segments, Attempt attempt = {}, const std::vector<int>& frames = {}) {
    const auto time = [&](double seconds) {
      return model.tokenizer.special().first_timestamp + static_cast<int>(seconds * 50);
    };
    for (const Spoken& spoken : segments) {
      attempt.tokens.push_back(time(spoken.start));
      for (const Token token : model.tokenizer.encode(spoken.text)) attempt.tokens.push_back(token);
      attempt.tokens.push_back(time(spoken.end));
    }
    attempt.probabilities.resize(attempt.tokens.size());
    ASSERT_TRUE(frames.empty() || frames.size() == attempt.tokens.size() + 1);
    transcriber->accept({.attempt = attempt, .token_frames = frames, .survey = std::exchange(survey, {})});
  }

  // Without timestamps. `frames` has the start of each token, and then their end.
  void answer_aligned(const char* text, std::vector<int> frames, Ending ending) {
    DecodeResult result = {.attempt = {{.tokens = model.tokenizer.encode(text), .ending = ending}},
                           .token_frames = std::move(frames)};
    ASSERT_EQ(result.attempt.tokens.size() + 1, result.token_frames.size());
    result.attempt.probabilities.resize(result.attempt.tokens.size(), 1);
    transcriber->accept(result);
  }

  std::string text() {
    std::string all;
    for (const Segment& segment : transcriber->take_segments()) all += segment.text;
    return all;
  }

  const ModelDescription& model = miniature_description();
  AudioSurvey survey;  // For the next answer.
  std::shared_ptr<PreviousText> previous;
  std::optional<WindowTranscriber> transcriber;
};

TEST_F(WindowTranscriberTest, SpeechThatGotNoWordsIsRetriedInItsPlace) {
  answer({{0, " one", 4}, {10, " three", 19}});
  EXPECT_EQ(text(), " one");
  const DecodeRequest request = transcriber->next_request({});
  EXPECT_EQ(transcriber->position(), 10400);
  EXPECT_EQ(request.mel.values().size(), 550u * 80);
  EXPECT_THAT(request.prompt.tokens, IsEmpty());
  answer({{0, " two", 5}});
  EXPECT_EQ(text(), " two three");
  EXPECT_TRUE(transcriber->finished());
  EXPECT_THAT(transcriber->doubts(), IsEmpty());
}

TEST_F(WindowTranscriberTest, ARetryThatStopsEarlyIsFollowedByAnother) {
  answer({{0, " one", 4}});
  answer({{0, " two", 5}});
  EXPECT_EQ(transcriber->position(), 10970);
  answer({{0, " three", 9.5}});
  EXPECT_EQ(text(), " one two three");
  EXPECT_TRUE(transcriber->finished());
  EXPECT_THAT(transcriber->doubts(), IsEmpty());
}

TEST_F(WindowTranscriberTest, ARetryThatSkipsSpeechIsFollowedByAnother) {
  answer({{0, " one", 4}});
  answer({{0, " two", 5}, {10, " four", 15}});
  answer({{0, " three", 4}});
  EXPECT_EQ(text(), " one two three four");
}

TEST_F(WindowTranscriberTest, ARetryThatHardlyGetsOnIsTheLast) {
  answer({{0, " one", 4}});
  answer({{0, " two", 0.5}});
  EXPECT_TRUE(transcriber->finished());
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(104.5, 120, Reason::no_words, "")));
}

TEST_F(WindowTranscriberTest, ARetryThatIsImprobableOrAtAFaintVoiceIsOnlyADoubt) {
  answer({{0, " one", 6}, {10, " three", 14}});
  answer({{0, " far away", 3}}, {{.no_speech_probability = 0.4}});
  answer({{0, " maybe", 5}}, {{.average_log_probability = -1.5}});
  EXPECT_EQ(text(), " one three");
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(106, 109.5, Reason::no_words, " far away"),
                                                 is_doubt(114, 120, Reason::no_words, " maybe")));
}

TEST_F(WindowTranscriberTest, SpeechThatAlignedWordsCoverIsNotRetriedThoughTimestampsLeaveAGap) {
  std::vector<float> speech(2000);
  std::fill_n(speech.begin(), 500, 0.9f);
  start(speech);
  answer({{0, " A", 1}, {3, " B C D E", 5}}, {},
         {0, 0, 50, 100, 100, 100, 150, 200, 250, 300, 350, 400, 450, 500, 500});
  EXPECT_TRUE(transcriber->finished());
  EXPECT_EQ(transcriber->take_segments().at(1).start, 103) << "without word timestamps, the model's times stay";
}

TEST_F(WindowTranscriberTest, EachPassageGetsARequestThatTheOtherLanguageDoesNotPrompt) {
  const int dutch = find_language("nl");
  transcriber->accept({.survey = {.passages = {{{0, 950}, 0}, {{950, 2000}, dutch}}}, .needs_split = true});
  const std::vector<Token> prompt = transcriber->next_request({}).prompt.tokens;
  answer({{0, " one", 9}});
  const DecodeRequest second = transcriber->next_request({.finds_changes = true});
  EXPECT_FALSE(second.language.finds_changes);
  EXPECT_EQ(second.prompt.language, 0);
  EXPECT_EQ(second.prompt.without_text, prompt);
  survey.language = {dutch};
  answer({{0, " twee", 9.3}});
  EXPECT_THAT(transcriber->take_segments(),
              ElementsAre(testing::Field(&Segment::language, "en"), testing::Field(&Segment::language, "nl")));
  EXPECT_EQ(model.tokenizer.decode(previous->tokens()), " twee");
}

TEST_F(WindowTranscriberTest, APassageInAnotherLanguageThanTheGivenOneIsADoubt) {
  start(std::vector(2000, 0.9f), "en");
  survey.passages = {{{950, 2000}, find_language("nl")}};
  answer({{0, " one", 20}});
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(109.5, 120, Reason::other_language, "", "nl")));
}

TEST_F(WindowTranscriberTest, TextOverSingingStaysAndTextOverInstrumentsDoesNot) {
  start(std::vector(2000, with_sound(0, true)));
  survey = {.singing = {{800, 1500}}, .instrumental = {{0, 800}, {1500, 2000}}};
  answer({{0, " la", 15}, {15, " thanks", 20}});
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(115, 120, Reason::no_speech, " thanks")));
  const std::vector<Segment> segments = transcriber->take_segments();
  ASSERT_EQ(segments.size(), 1u);
  EXPECT_EQ(segments[0].start, 107.7) << "the music before the first word is not part of the segment";
}

TEST_F(WindowTranscriberTest, AnOpenEndedWindowLeavesItsUnfinishedSegmentToTheNext) {
  start(std::vector(2000, 0.9f), "", true);
  const Token time = model.tokenizer.special().first_timestamp;
  const Token letter = model.tokenizer.encode("a").at(0);
  const std::vector<Token> tokens = {time, letter, time + 750, time + 750, letter};
  transcriber->accept({{{.tokens = tokens, .probabilities = std::vector<float>(tokens.size())}}});
  EXPECT_TRUE(transcriber->finished());
  EXPECT_EQ(transcriber->position(), 11500);
  EXPECT_THAT(transcriber->doubts(), IsEmpty());
}

TEST_F(WindowTranscriberTest, ARetryMayRepeatANeighbour) {
  answer({{0, " once more", 4.5}, {10, " three", 19}});
  answer({{0, " once more", 5}});
  EXPECT_EQ(text(), " once more once more three");
}

TEST_F(WindowTranscriberTest, WordsOfAnUnfinishedSegmentThatNoRequestDecodesAgainAreADoubt) {
  const Token time = model.tokenizer.special().first_timestamp;
  const Token letter = model.tokenizer.encode("a").at(0);
  const std::vector<Token> tokens = {time, letter, time + 950, time + 950, letter};
  transcriber->accept({{{.tokens = tokens, .probabilities = std::vector<float>(tokens.size())}}});
  EXPECT_TRUE(transcriber->finished());
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(119, 120, Reason::no_speech, "a")));
}

TEST_F(WindowTranscriberTest, UnfinishedWordsThatTheNextRequestDoesNotGiveAreADoubt) {
  start(std::vector(2000, 0.9f));
  const Token time = model.tokenizer.special().first_timestamp;
  const Token letter = model.tokenizer.encode("a").at(0);
  const std::vector<Token> tokens = {time, letter, time + 980, time + 980, letter};
  transcriber->accept({{{.tokens = tokens, .probabilities = std::vector<float>(tokens.size())}}});
  ASSERT_EQ(transcriber->position(), 11960);
  transcriber->accept({{{.tokens = {time}, .probabilities = {1}}}});
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(119.6, 120, Reason::no_words, "a")));
}

TEST_F(WindowTranscriberTest, ARetryAtAWindowWithoutWordsKeepsItsTimes) {
  transcriber->accept({{{.tokens = {model.tokenizer.special().first_timestamp}, .probabilities = {1}}}});
  answer({{0, " one", 9}, {10, " two", 19}});
  const std::vector<Segment> segments = transcriber->take_segments();
  ASSERT_EQ(segments.size(), 2u);
  EXPECT_EQ(segments[0].start, 100);
  EXPECT_EQ(segments[1].end, 119);
}

TEST_F(WindowTranscriberTest, RepetitionIsDecodedAgainInTwoPartsWithoutPreviousText) {
  EXPECT_THAT(transcriber->next_request({}).prompt.tokens, testing::Not(IsEmpty()));
  transcriber->accept({.needs_split = true});
  EXPECT_EQ(transcriber->next_request({}).mel.values().size(), 950u * 80);
  EXPECT_THAT(transcriber->next_request({}).prompt.tokens, IsEmpty());
  answer({{0, " one", 9}});
  EXPECT_EQ(transcriber->position(), 10970);
  answer({{0, " no no no", 10}}, {{.ending = Ending::loop}});
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(109.7, 120, Reason::repetition, "")));
}

TEST_F(WindowTranscriberTest, WordsAreLeftOutOnlyIfNeitherVadNorTheModelFindsSpeech) {
  answer({{0, " one", 19}, {19, " thanks", 20}}, {{.no_speech_probability = 0.9}});
  EXPECT_EQ(text(), " one");
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(119, 120, Reason::no_speech, " thanks")));
}

TEST_F(WindowTranscriberTest, InAWindowWithoutSpeechHalfTheNoSpeechThresholdIsEnough) {
  for (const auto& [doubt, expected] : {std::pair{0.4, ""}, {0.2, " thanks"}}) {
    start(std::vector(2000, 0.2f));
    answer({{0, " thanks", 2}}, {{.no_speech_probability = doubt}});
    EXPECT_EQ(text(), expected);
    EXPECT_THAT(transcriber->doubts(), testing::SizeIs(1));
  }
}

TEST_F(WindowTranscriberTest, WordsThatOnlyTheModelFindsStayAsADoubt) {
  answer({{0, " one", 19}, {19, " thanks", 20}});
  EXPECT_EQ(text(), " one thanks");
  EXPECT_THAT(transcriber->doubts(), ElementsAre(is_doubt(119, 120, Reason::no_speech, "")));
}

TEST_F(WindowTranscriberTest, TextWithoutTimestampsThatBreaksOffGoesOnAtItsLastWord) {
  answer_aligned(" A B C", {0, 100, 200, 300, 400, 500, 600}, Ending::no_room);
  EXPECT_EQ(text(), " A B");
  EXPECT_EQ(transcriber->position(), 10400);
}

TEST_F(WindowTranscriberTest, ATokenThatIsAlignedWithASentenceShowsThatOneWasSkipped) {
  answer_aligned(" A B C", {0, 100, 200, 1700, 1750, 1800, 1900}, Ending::end_of_text);
  const std::vector<Segment> before = transcriber->take_segments();
  ASSERT_EQ(before.size(), 1u);
  EXPECT_EQ(before[0].text, " A");
  EXPECT_EQ(transcriber->position(), 10200);
  answer({{0, " skipped", 14.7}});
  const std::vector<Segment> after = transcriber->take_segments();
  ASSERT_EQ(after.size(), 2u);
  EXPECT_EQ(after[0].text + after[1].text, " skipped B C");
  EXPECT_LE(before[0].end, after[0].start);
  EXPECT_LE(after[0].end, after[1].start);
}

TEST_F(WindowTranscriberTest, ASkipThatTwoTokensShareIsRetriedWhole) {
  answer_aligned(" A. B C", {0, 50, 100, 400, 1700, 1750, 1800, 1900}, Ending::end_of_text);
  EXPECT_EQ(transcriber->position(), 10100);
  EXPECT_EQ(transcriber->next_request({}).mel.values().size(), 1570u * 80);
}

TEST_F(WindowTranscriberTest, SpeechThatIsAlignedWithTheEndOfTheTextShowsASkip) {
  answer({{0, " A", 19}}, {}, {0, 0, 50, 100, 100});
  EXPECT_EQ(transcriber->position(), 10100);
  answer({{0, " skipped", 18}});
  EXPECT_EQ(text(), " A skipped");
}

TEST_F(WindowTranscriberTest, SpeechThatIsAlignedWithTheNeighbouringSegmentShowsASkip) {
  answer({{0, " A", 7}, {7, " B", 19}}, {}, {0, 0, 50, 100, 100, 100, 1800, 1900, 1900});
  EXPECT_EQ(transcriber->position(), 10100);
  answer({{0, " skipped", 16.7}});
  EXPECT_EQ(text(), " A skipped B");
}

}  // namespace
}  // namespace fluister
