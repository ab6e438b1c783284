#include "engine/window_task.h"

#include <gmock/gmock.h>

#include "engine/dispatcher.h"
#include "engine/loaded_model.h"
#include "engine/shortcuts.h"
#include "support/random_model.h"

namespace fluister {
namespace {

class WindowTaskTest : public testing::Test {
 protected:
  Token time(double seconds) const {
    return model.tokenizer.special().first_timestamp + static_cast<int>(seconds * 50);
  }

  // Plays a model that says `tokens` to the speech, and returns what the task makes of them.
  WindowResult result_of(std::vector<Token> tokens) {
    const TranscribeOptions greedy = {.beam_size = 1, .best_of = 1};
    WindowTask task(model, {.decoding = std::make_shared<Decoding>(model.tokenizer, greedy),
                            .mel = std::vector<float>(1000 * 80),
                            .language = 0,
                            .speech = speech});
    task.accept_encoding();
    tokens.push_back(model.tokenizer.special().end_of_text);
    const std::size_t vocabulary = model.dimensions.vocabulary_size;
    for (const Token token : tokens) {
      std::vector<float> logits(task.rows().taken.size() * vocabulary);
      logits[logits.size() - vocabulary + token] = 50;
      task.accept_logits(logits);
    }
    EXPECT_NE(task.need(), WindowTask::Need::decoding);
    return task.result();
  }

  std::vector<Token> tokens_after(std::vector<Token> tokens) { return result_of(std::move(tokens)).attempt.tokens; }

  const LoadedModel model{random_checkpoint(kMiniatureDimensions), {.device = {.name = "reference"}}};
  const Token letter = model.tokenizer.encode("a").at(0);
  std::vector<float> speech = std::vector(1000, 0.9f);
};

TEST_F(WindowTaskTest, ALastSegmentThatLacksOnlyItsEndGetsTheWindows) {
  EXPECT_THAT(tokens_after({time(0), letter, time(8.8), time(8.8), letter}),
              testing::ElementsAre(time(0), letter, time(8.8), time(8.8), letter, time(10)));
}

TEST_F(WindowTaskTest, OneWithTooFewWordsOrTooLittleSpeechStaysOpen) {
  for (const double start : {5.0, 9.8}) {
    const std::vector<Token> tokens = {time(0), letter, time(start), time(start), letter};
    EXPECT_EQ(tokens_after(tokens), tokens);
  }
}

TEST_F(WindowTaskTest, OneThatRepeatsItselfIntoThePaddingIsOpenedAgain) {
  const auto timestamps_left = [&](int period, double end, int given) {
    std::vector<Token> tokens = {time(0), letter, time(8), time(8)};
    for (int i = 0; i < 8; ++i) tokens.push_back(letter + i % period);
    tokens.insert(tokens.end(), given, time(end));
    tokens = tokens_after(tokens);
    return std::count(tokens.begin(), tokens.end(), time(end));
  };
  for (const int given : {1, 2}) {
    EXPECT_EQ(timestamps_left(4, 11, given), 0);
    EXPECT_EQ(timestamps_left(4, 10.9, given), given);
    EXPECT_EQ(timestamps_left(5, 11, given), given);
  }
}

TEST_F(WindowTaskTest, FewWordsAreSuspectSoonerIfTheyRunAcrossALongPause) {
  const std::vector<Token> tokens = {time(0), letter, letter + 1, time(10)};
  const auto is_suspect_with_pause = [&](int frames) {
    speech.assign(1000, 0.3f);
    for (const int start : {200, 280 + frames}) std::fill_n(speech.begin() + start, 80, 0.9f);
    return result_of(tokens).is_suspect;
  };
  EXPECT_FALSE(is_suspect_with_pause(99));
  EXPECT_TRUE(is_suspect_with_pause(100));
}

TEST_F(WindowTaskTest, AnUnknownModelTakesNoShortcutOnTrust) {
  EXPECT_THAT(shortcuts_proven_for(model.dispatcher->model_fingerprint()), testing::FieldsAre(false, false));
}

}  // namespace
}  // namespace fluister
