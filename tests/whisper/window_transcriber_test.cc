#include "whisper/window_transcriber.h"

#include <gmock/gmock.h>

#include "whisper/miniature.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using Reason = Doubt::Reason;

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

  void start(const std::vector<float>& speech) {
    const TranscribeOptions options = {.prompt = "context"};
    previous = std::make_shared<PreviousText>(model, options);
    transcriber.emplace(model.tokenizer, settings_for(options),
                        AudioWindow{10000, SharedFeatures(std::vector<float>(2000 * 80)), speech}, previous);
  }

  // With `frames`, the start of each token and then their end, it was aligned to look for skipped speech.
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
    transcriber->accept({.attempt = attempt, .token_frames = frames, .may_have_skipped_speech = !frames.empty()});
  }

  // Without timestamps. `frames` has the start of each token, and then their end.
  void answer_aligned(const char* text, std::vector<int> frames, Ending ending) {
    DecodeResult result = {.attempt = {{.tokens = model.tokenizer.encode(text), .ending = ending}},
                           .token_frames = std::move(frames),
                           .may_have_skipped_speech = ending == Ending::end_of_text};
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
  std::shared_ptr<PreviousText> previous;
  std::optional<WindowTranscriber> transcriber;
};

TEST_F(WindowTranscriberTest, SpeechThatGotNoWordsIsRetriedInItsPlace) {
  answer({{0, " one", 4}, {10, " three", 19}});
  EXPECT_EQ(text(), " one");
  const DecodeRequest request = transcriber->next_request();
  EXPECT_EQ(transcriber->position(), 10400);
  EXPECT_EQ(request.mel.values().size(), 550u * 80);
  EXPECT_THAT(request.previous_text, IsEmpty());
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
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(104.5, 120, Reason::no_words, "", std::nullopt, std::nullopt)));
}

TEST_F(WindowTranscriberTest, ARetryThatIsUnsureOrNothingNewIsOnlyADoubt) {
  answer({{0, " it was late in the day", 4}, {10, " three", 14}});
  answer({{0, " late in the day", 5}});
  answer({{0, " maybe", 5}}, {{.average_log_probability = -1.5}});
  EXPECT_EQ(text(), " it was late in the day three");
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(104, 109.5, Reason::no_words, " late in the day", std::nullopt, std::nullopt),
                          FieldsAre(114, 120, Reason::no_words, " maybe", std::nullopt, std::nullopt)));
}

TEST_F(WindowTranscriberTest, ARetryThatOnlyEchoesItsNeighboursEndIsFollowedByAnother) {
  answer({{0, " it was late in the day", 4}, {10, " three", 19}});
  answer({{0, " the day", 1}});
  answer({{0, " two", 4}});
  EXPECT_EQ(text(), " it was late in the day two three");
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(104, 105, Reason::no_words, " the day", std::nullopt, std::nullopt)));
}

TEST_F(WindowTranscriberTest, ARetryAtAFaintVoiceIsOnlyADoubt) {
  answer({{0, " one", 4}, {10, " three", 19}});
  answer({{0, " far away", 5}}, {{.no_speech_probability = 0.4}});
  EXPECT_EQ(text(), " one three");
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(104, 109.5, Reason::no_words, " far away", std::nullopt, std::nullopt)));
}

TEST_F(WindowTranscriberTest, ARetryMayRepeatANeighbourThatHadTimeForItsOwnWords) {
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
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(119, 120, Reason::no_speech, "a", std::nullopt, std::nullopt)));
}

TEST_F(WindowTranscriberTest, UnfinishedWordsThatTheNextRequestDoesNotGiveAreADoubt) {
  start(std::vector(2000, 0.9f));
  const Token time = model.tokenizer.special().first_timestamp;
  const Token letter = model.tokenizer.encode("a").at(0);
  const std::vector<Token> tokens = {time, letter, time + 980, time + 980, letter};
  transcriber->accept({{{.tokens = tokens, .probabilities = std::vector<float>(tokens.size())}}});
  ASSERT_EQ(transcriber->position(), 11960);
  transcriber->accept({{{.tokens = {time}, .probabilities = {1}}}});
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(119.6, 120, Reason::no_words, "a", std::nullopt, std::nullopt)));
}

TEST_F(WindowTranscriberTest, ARetryAtAWindowWithoutWordsKeepsItsTimes) {
  transcriber->accept({{{.tokens = {model.tokenizer.special().first_timestamp}, .probabilities = {1}}}});
  answer({{0, " one", 9}, {10, " two", 19}});
  const std::vector<Segment> segments = transcriber->take_segments();
  ASSERT_EQ(segments.size(), 2u);
  EXPECT_EQ(segments[0].start, 100);
  EXPECT_EQ(segments[1].end, 119);
}

TEST_F(WindowTranscriberTest, RepetitionIsDecodedAgainInTwoPartsAndPromptsNothing) {
  EXPECT_THAT(transcriber->next_request().previous_text, testing::Not(IsEmpty()));
  transcriber->accept({.needs_split = true});
  EXPECT_EQ(transcriber->next_request().mel.values().size(), 950u * 80);
  EXPECT_THAT(transcriber->next_request().previous_text, IsEmpty());
  answer({{0, " one", 9}});
  EXPECT_EQ(transcriber->position(), 10970);
  answer({{0, " no no no", 10}}, {{.ending = Ending::loop}});
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(109.7, 120, Reason::repetition, "", std::nullopt, std::nullopt)));
  EXPECT_THAT(previous->tokens(), IsEmpty());
}

TEST_F(WindowTranscriberTest, WordsAreLeftOutOnlyIfNeitherVadNorTheModelFindsSpeech) {
  answer({{0, " one", 19}, {19, " thanks", 20}}, {{.no_speech_probability = 0.9}});
  EXPECT_EQ(text(), " one");
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(119, 120, Reason::no_speech, " thanks", std::nullopt, std::nullopt)));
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
  EXPECT_THAT(transcriber->doubts(),
              ElementsAre(FieldsAre(119, 120, Reason::no_speech, "", std::nullopt, std::nullopt)));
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
  EXPECT_EQ(transcriber->next_request().mel.values().size(), 1570u * 80);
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
