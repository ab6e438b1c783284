#include "whisper/request_decoder.h"

#include <gmock/gmock.h>

#include "whisper/miniature.h"
#include "whisper/search/timed_spans.h"

namespace fluister {
namespace {

class RequestDecoderTest : public testing::Test {
 protected:
  Token time(double seconds) const {
    return model.tokenizer.special().first_timestamp + static_cast<int>(seconds * 50);
  }

  // Plays a model that says `tokens` to the speech, and returns what the decoder makes of them.
  DecodeResult result_of(std::vector<Token> tokens) {
    const TranscribeOptions greedy = {
        .beam_size = 1, .best_of = 1, .temperatures = {0}, .compression_ratio_threshold = std::nullopt};
    RequestDecoder decoder(model, {.settings = settings_for(greedy),
                                   .mel = SharedFeatures(std::vector<float>(1000 * 80)),
                                   .speech = speech,
                                   .language = {.given = 0}});
    decoder.sample_features(std::vector<float>(std::size_t{1500} * model.dimensions.encoder.width));
    decoder.accept_encoding();
    tokens.insert(tokens.begin(), time(0));  // For the first step, which identifies the language.
    tokens.push_back(model.tokenizer.special().end_of_text);
    const std::size_t vocabulary = model.dimensions.vocabulary_size;
    for (const Token token : tokens) {
      if (decoder.need() != RequestDecoder::Need::decoding) break;
      std::vector<float> logits(decoder.rows().taken.size() * vocabulary);
      logits[model.tokenizer.special().first_language] = 20;
      logits[logits.size() - vocabulary + token] = 50;
      decoder.accept_logits(logits);
    }
    EXPECT_NE(decoder.need(), RequestDecoder::Need::decoding);
    return decoder.result();
  }

  std::vector<Token> tokens_after(std::vector<Token> tokens) { return result_of(std::move(tokens)).attempt.tokens; }

  const ModelDescription& model = miniature_description();
  const Token letter = model.tokenizer.encode("a").at(0);
  std::vector<float> speech = std::vector(1000, 0.9f);
};

TEST_F(RequestDecoderTest, AnUnfinishedLastSegmentStaysOpen) {
  const std::vector<Token> tokens = {time(0), letter, time(8.8), time(8.8), letter};
  EXPECT_EQ(tokens_after(tokens), tokens);
}

TEST_F(RequestDecoderTest, RunningOutOfRoomOnATimestampLeavesTheRestToAnotherWindow) {
  std::vector<Token> tokens = {time(0)};
  tokens.resize(model.dimensions.decoder.positions / 2 - 1, letter);
  tokens.push_back(time(4));
  const Attempt attempt = result_of(tokens).attempt;
  EXPECT_EQ(attempt.ending, Ending::no_room);
  EXPECT_EQ(split_at_timestamps(attempt.tokens, time(0), 1000).next_window, 400);
}

}  // namespace
}  // namespace fluister
