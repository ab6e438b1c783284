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

  // Plays a model that says `tokens` to 10 s of sure speech, and returns what the task makes of them.
  std::vector<Token> tokens_after(std::vector<Token> tokens) {
    const TranscribeOptions greedy = {.beam_size = 1, .best_of = 1};
    WindowTask task(model, {.decoding = std::make_shared<Decoding>(model.tokenizer, greedy),
                            .mel = std::vector<float>(1000 * 80),
                            .language = 0,
                            .speech = std::vector(1000, 0.9f)});
    task.accept_encoding();
    tokens.push_back(model.tokenizer.special().end_of_text);
    const std::size_t vocabulary = model.dimensions.vocabulary_size;
    for (const Token token : tokens) {
      std::vector<float> logits(task.rows().taken.size() * vocabulary);
      logits[logits.size() - vocabulary + token] = 50;
      task.accept_logits(logits);
    }
    EXPECT_NE(task.need(), WindowTask::Need::decoding);
    return task.result().attempt.tokens;
  }

  const LoadedModel model{random_checkpoint(kMiniatureDimensions), {.device = {.name = "reference"}}};
  const Token letter = model.tokenizer.encode("a").at(0);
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

TEST_F(WindowTaskTest, AnUnknownModelTakesNoShortcutOnTrust) {
  EXPECT_THAT(shortcuts_proven_for(model.dispatcher->model_fingerprint()), testing::FieldsAre(false, false));
}

}  // namespace
}  // namespace fluister
