#include <gmock/gmock.h>

#include <functional>

#include "support/throws_error.h"
#include "whisper/miniature.h"
#include "whisper/recovery/failed_attempts.h"
#include "whisper/recovery/hallucination.h"
#include "whisper/recovery/missed_speech.h"
#include "whisper/recovery/missing_timestamps.h"
#include "whisper/recovery/repetition.h"
#include "whisper/recovery/segment_ends.h"

namespace fluister {
namespace {

using Rule = RecoveryRule;

// Ten seconds of speech, for which each test makes up the model's output.
class Recovery : public testing::Test {
 protected:
  Token time(double seconds) const { return tokenizer.special().first_timestamp + static_cast<int>(seconds * 50); }
  RuleContext context() const { return {policy, options, tokenizer, 1000, speech}; }

  static Attempt attempt_of(const std::vector<Token>& tokens, Ending ending = Ending::end_of_text) {
    return {{.tokens = tokens, .probabilities = std::vector<float>(tokens.size(), 1), .ending = ending}};
  }

  // `acts` runs a case for `rule`, and returns whether the rule changed anything.
  void expect_switch_and_counter(Rule rule, const std::function<bool()>& acts) {
    SCOPED_TRACE(name_of(rule));
    TimingSheet counters;
    policy = {};
    policy.count_in(counters);
    EXPECT_FALSE(acts());
    EXPECT_THAT(counters.totals().recoveries, testing::IsEmpty());
    policy.set(rule, true);
    EXPECT_TRUE(acts());
    EXPECT_THAT(counters.totals().recoveries, testing::ElementsAre(testing::FieldsAre(name_of(rule), 1)));
    policy = {};
  }

  const Tokenizer& tokenizer = miniature_description().tokenizer;
  const Token letter = tokenizer.encode("a").at(0);
  TranscribeOptions options;
  RecoveryPolicy policy = RecoveryPolicy::for_recordings(options);
  std::vector<float> speech = std::vector(1000, 0.9f);
};

TEST_F(Recovery, TheSequentialModeHasEveryRuleOff) {
  EXPECT_TRUE(RecoveryPolicy::for_recordings({.sequential = true}).switches().none());
  EXPECT_TRUE(RecoveryPolicy::for_recordings({.sequential = true, .padding = Padding::frozen})
                  .is_on(Rule::retry_without_approximations));
}

TEST_F(Recovery, RulesThatNeedVadAreOffWithoutItOrWithAGrammar) {
  EXPECT_TRUE(policy.is_on(Rule::retry_missed_speech));
  EXPECT_FALSE(policy.is_on(Rule::truncate_repetition));
  const RecoveryPolicy without_vad = RecoveryPolicy::for_recordings({.voice_detection = false});
  EXPECT_FALSE(without_vad.is_on(Rule::retry_missed_speech));
  EXPECT_TRUE(without_vad.is_on(Rule::truncate_repetition));
  EXPECT_FALSE(RecoveryPolicy::for_recordings({.grammar = "root ::= \"a\""}).is_on(Rule::require_words));
}

TEST_F(Recovery, EachRuleHasItsOwnNameByWhichItIsTurnedOff) {
  for (std::size_t index = 0; index < kRecoveryRuleCount; ++index) {
    const auto rule = static_cast<Rule>(index);
    options.disabled_recovery_rules = {std::string(name_of(rule))};
    auto expected = policy.switches();
    EXPECT_EQ(RecoveryPolicy::for_recordings(options).switches(), expected.reset(index)) << name_of(rule);
  }
  EXPECT_THAT([] { parse_recovery_rule("loops"); }, throws_error(ErrorKind::invalid_argument, "stop-at-loop"));
}

TEST_F(Recovery, RepetitionIsSplitOrTruncated) {
  std::vector<Token> tokens;
  for (int second = 0; second < 8; ++second) tokens.insert(tokens.end(), {time(second), letter, time(second + 1)});
  Attempt attempt;
  const auto fix = [&] { return fix_repetition(attempt = attempt_of(tokens, Ending::loop), context()); };
  expect_switch_and_counter(Rule::split_repetition, [&] { return fix() == RepetitionFix::split; });
  expect_switch_and_counter(Rule::truncate_repetition, [&] { return fix() == RepetitionFix::truncated; });
  EXPECT_THAT(attempt.tokens, testing::ElementsAre(time(0), letter, time(1), time(1)));
  EXPECT_FALSE(repeats_itself(attempt, options));

  policy.set(Rule::split_repetition, true);
  policy.thresholds.min_length_to_split = {10.01};
  EXPECT_EQ(fix(), RepetitionFix::none);
}

TEST_F(Recovery, TheEndOfTheLastSegmentIsCorrected) {
  const auto changes = [&](void (*rule)(Attempt&, const RuleContext&), const Attempt& before) {
    return [=, this] {
      Attempt after = before;
      rule(after, context());
      return after.tokens != before.tokens && after.probabilities.size() == after.tokens.size();
    };
  };
  expect_switch_and_counter(Rule::continue_at_token_limit,
                            changes(continue_at_token_limit, attempt_of({time(0), letter, time(4)}, Ending::no_room)));
  expect_switch_and_counter(Rule::close_last_segment,
                            changes(close_last_segment, attempt_of({time(0), letter, time(9), time(9), letter})));
  std::vector<Token> overrun = {time(0), letter, time(8), time(8)};
  overrun.insert(overrun.end(), 8, letter);
  overrun.push_back(time(11));
  expect_switch_and_counter(Rule::reopen_overrun, changes(reopen_overrun, attempt_of(overrun)));
  expect_switch_and_counter(Rule::require_words,
                            [&] { return frame_before_which_words_are_required(context()) == 950; });
}

TEST_F(Recovery, ASegmentWithTooFewTokensForItsSpeechMayHideASkip) {
  std::vector<Token> tokens = {time(0), letter, time(10)};
  expect_switch_and_counter(Rule::find_skipped_speech,
                            [&] { return may_have_skipped_speech(attempt_of(tokens), context()); });
  policy.set(Rule::find_skipped_speech, true);
  tokens.insert(tokens.begin() + 1, 33, letter);
  EXPECT_FALSE(may_have_skipped_speech(attempt_of(tokens), context()));
}

TEST_F(Recovery, ARetryIsAnEchoUnlessItsNeighbourHadTimeForItsOwnWords) {
  const std::vector<Token> words = {1, 2, 3, 4};
  EXPECT_TRUE(is_echo({words, 200}, {words, 100}, policy.thresholds));
  EXPECT_FALSE(is_echo({words, 200}, {words, 150}, policy.thresholds));
  EXPECT_FALSE(is_echo({{5, 6, 7, 8}, 200}, {words, 100}, policy.thresholds));
}

TEST_F(Recovery, TextIsDroppedOnlyIfVadAndTheModelAgreeThatThereIsNoSpeech) {
  const std::vector<float> silence(100);
  const Attempt doubted = {{.no_speech_probability = 0.9}};
  EXPECT_EQ(check_hallucination(doubted, speech, context()), Hallucination::no);
  EXPECT_EQ(check_hallucination({}, silence, context()), Hallucination::possible);
  expect_switch_and_counter(Rule::drop_hallucination,
                            [&] { return check_hallucination(doubted, silence, context()) == Hallucination::dropped; });
}

TEST_F(Recovery, TimestampsAreNotForcedOnAModelThatGivesThemNoProbability) {
  std::vector<float> logits(kMiniatureDimensions.vocabulary_size);
  EXPECT_FALSE(should_decode_without_timestamps(logits, context()));
  logits[letter] = 30;
  expect_switch_and_counter(Rule::decode_without_timestamps,
                            [&] { return should_decode_without_timestamps(logits, context()); });
}

TEST_F(Recovery, AFailedAttemptIsRetriedExactlyAndNeitherKeptNorUsedAsAPrompt) {
  const Attempt good = attempt_of({time(0), letter, time(10)});
  Attempt failed = good;
  failed.average_log_probability = -2;
  EXPECT_FALSE(should_retry_without_approximations(good, false, context()));
  EXPECT_FALSE(should_keep_earlier_attempt(failed, good, context()));
  EXPECT_FALSE(should_drop_prompt(good, context()));
  expect_switch_and_counter(Rule::retry_without_approximations,
                            [&] { return should_retry_without_approximations(failed, false, context()); });
  expect_switch_and_counter(Rule::keep_best_attempt,
                            [&] { return should_keep_earlier_attempt(good, failed, context()); });
  expect_switch_and_counter(Rule::drop_failed_prompt, [&] { return should_drop_prompt(failed, context()); });
}

}  // namespace
}  // namespace fluister
