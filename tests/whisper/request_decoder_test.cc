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
                                   .kind = kind,
                                   .mel = SharedFeatures(std::vector<float>(1000 * 80)),
                                   .speech = speech,
                                   .language = 0});
    decoder.accept_encoding();
    tokens.push_back(model.tokenizer.special().end_of_text);
    const std::size_t vocabulary = model.dimensions.vocabulary_size;
    for (const Token token : tokens) {
      if (decoder.need() != RequestDecoder::Need::decoding) break;
      std::vector<float> logits(decoder.rows().taken.size() * vocabulary);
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
  DecodeRequest::Kind kind = DecodeRequest::Kind::regular;
};

TEST_F(RequestDecoderTest, ALastSegmentThatLacksOnlyItsEndIsClosedAtTheEndOfTheAudio) {
  EXPECT_THAT(tokens_after({time(0), letter, time(8.8), time(8.8), letter}),
              testing::ElementsAre(time(0), letter, time(8.8), time(8.8), letter, time(10)));
}

TEST_F(RequestDecoderTest, ALastSegmentWithTooFewWordsOrTooLittleSpeechStaysOpen) {
  for (const double start : {5.0, 9.8}) {
    const std::vector<Token> tokens = {time(0), letter, time(start), time(start), letter};
    EXPECT_EQ(tokens_after(tokens), tokens);
  }
}

TEST_F(RequestDecoderTest, ALastSegmentThatRepeatsItselfIntoThePaddingIsOpenedAgain) {
  const auto stays_closed = [&](int period, const std::vector<Token>& ending) {
    std::vector<Token> tokens = {time(0), letter, time(8), time(8)};
    for (int i = 0; i < 8; ++i) tokens.push_back(letter + i % period);
    tokens.insert(tokens.end(), ending.begin(), ending.end());
    return tokens_after(tokens).size() > 12;
  };
  EXPECT_FALSE(stays_closed(4, {time(11)}));
  EXPECT_FALSE(stays_closed(4, {time(11), time(11)}));
  EXPECT_FALSE(stays_closed(4, {time(11), time(11), letter, time(13)}));
  EXPECT_TRUE(stays_closed(4, {time(10.9)}));
  EXPECT_TRUE(stays_closed(5, {time(11)}));
  kind = DecodeRequest::Kind::missed_speech;
  EXPECT_TRUE(stays_closed(4, {time(11)})) << "no window would follow";
}

TEST_F(RequestDecoderTest, RunningOutOfRoomOnATimestampLeavesTheRestToAnotherWindow) {
  std::vector<Token> tokens = {time(0)};
  tokens.resize(model.dimensions.decoder.positions / 2 - 1, letter);
  tokens.push_back(time(4));
  const Attempt attempt = result_of(tokens).attempt;
  EXPECT_EQ(attempt.ending, Ending::no_room);
  EXPECT_EQ(split_at_timestamps(attempt.tokens, time(0), 1000).next_window, 400);
}

TEST_F(RequestDecoderTest, FewWordsAreSuspectSoonerIfTheyRunAcrossALongPause) {
  const std::vector<Token> tokens = {time(0), letter, letter + 1, time(10)};
  const auto is_suspect_with_pause = [&](int frames) {
    speech.assign(1000, 0.3f);
    for (const int start : {200, 280 + frames}) std::fill_n(speech.begin() + start, 80, 0.9f);
    return result_of(tokens).may_have_skipped_speech;
  };
  EXPECT_FALSE(is_suspect_with_pause(99));
  EXPECT_TRUE(is_suspect_with_pause(100));
}

}  // namespace
}  // namespace fluister
