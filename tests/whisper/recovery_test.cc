#include <gmock/gmock.h>

#include <functional>

#include "support/throws_error.h"
#include "whisper/miniature.h"
#include "whisper/recovery/exact_retry.h"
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
  RuleContext context() const {
    return {policy, options, tokenizer, static_cast<int>(speech.size()), speech, is_open_ended};
  }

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
  bool is_open_ended = false;
};

TEST_F(Recovery, TheSequentialModeHasEveryRuleOff) {
  EXPECT_TRUE(RecoveryPolicy::for_recordings({.sequential = true}).switches().none());
  EXPECT_TRUE(RecoveryPolicy::for_recordings({.sequential = true, .padding = Padding::frozen})
                  .is_on(Rule::retry_without_approximations));
}

TEST_F(Recovery, RulesThatNeedVadAreOffWithoutItOrWithAGrammar) {
  EXPECT_TRUE(policy.is_on(Rule::retry_missed_speech));
  const RecoveryPolicy without_vad = RecoveryPolicy::for_recordings({.voice_detection = false});
  EXPECT_FALSE(without_vad.is_on(Rule::retry_missed_speech));
  EXPECT_TRUE(without_vad.is_on(Rule::split_repetition));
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

TEST_F(Recovery, AlignmentDoesNotJudgeATranslation) {
  EXPECT_TRUE(policy.needs_alignment());
  EXPECT_FALSE(RecoveryPolicy::for_recordings({.task = Task::translate}).needs_alignment());
}

TEST_F(Recovery, RepetitionIsSplitUnlessTheAudioIsShort) {
  const auto splits = [&] { return should_split_repetition(attempt_of({time(0), letter}, Ending::loop), context()); };
  expect_switch_and_counter(Rule::split_repetition, splits);
  policy.set(Rule::split_repetition, true);
  policy.thresholds.min_length_to_split = {10.01};
  EXPECT_FALSE(splits());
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
  expect_switch_and_counter(Rule::require_words,
                            [&] { return frame_before_which_words_are_required(context()) == 950; });
  speech.resize(3000);
  is_open_ended = true;
  expect_switch_and_counter(
      Rule::reopen_last_segment,
      changes(reopen_last_segment, attempt_of({time(0), letter, time(20), time(20), letter, time(29.5)})));
  policy.set(Rule::reopen_last_segment, true);
  EXPECT_FALSE(changes(reopen_last_segment, attempt_of({time(0), letter, time(20), time(20), letter, time(28)}))());
  EXPECT_FALSE(changes(reopen_last_segment, attempt_of({time(0), letter, time(2), time(2), letter, time(30)}))());
}

TEST_F(Recovery, OnlyAShortRetryNeedsALowNoSpeechProbability) {
  const Attempt doubted = {{.no_speech_probability = 0.4}};
  EXPECT_TRUE(is_reliable_retry(doubted, context()));
  speech.resize(300);
  EXPECT_FALSE(is_reliable_retry(doubted, context()));
  EXPECT_TRUE(is_reliable_retry({}, context()));
}

TEST_F(Recovery, TextIsDroppedOnlyIfVadAndTheModelAgreeThatThereIsNoSpeech) {
  constexpr FrameRange kSilence = {0, 100};
  std::fill_n(speech.begin(), kSilence.size(), 0);
  const Attempt doubted = {{.no_speech_probability = 0.9}};
  EXPECT_EQ(check_hallucination(doubted, {100, 200}, {}, context()), Hallucination::no);
  EXPECT_EQ(check_hallucination({}, kSilence, {}, context()), Hallucination::possible);
  EXPECT_EQ(check_hallucination({}, kSilence, {&kSilence, 1}, context()), Hallucination::dropped);
  expect_switch_and_counter(Rule::drop_hallucination, [&] {
    return check_hallucination(doubted, kSilence, {}, context()) == Hallucination::dropped;
  });
}

TEST_F(Recovery, LyricsHaveManyDifferentAndProbableTokens) {
  Attempt attempt = attempt_of({1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  EXPECT_TRUE(looks_like_lyrics(attempt, context()));
  attempt.average_log_probability = -0.9;
  EXPECT_FALSE(looks_like_lyrics(attempt, context()));
  EXPECT_FALSE(looks_like_lyrics(attempt_of({1, 2, 3, 1, 2, 3, 1, 2, 3, 4}), context()));
}

TEST_F(Recovery, LastWordsThatTakeNoTimeAreDropped) {
  // Each word is a space and a letter. Its start is given, and the text ends at 10 s.
  Attempt attempt;
  const auto drop = [&](std::initializer_list<int> starts, std::size_t new_segment_at = 9) {
    attempt = attempt_of({time(0)});
    std::vector<int> frames = {0};
    for (std::size_t i = 0; i < starts.size(); ++i) {
      if (i == new_segment_at) attempt.tokens.insert(attempt.tokens.end(), 2, time(9.9));
      attempt.tokens.insert(attempt.tokens.end(), {tokenizer.encode(" ").at(0), letter + static_cast<int>(i)});
      frames.resize(attempt.tokens.size(), std::data(starts)[i]);
    }
    attempt.tokens.push_back(time(10));
    attempt.probabilities.resize(attempt.tokens.size(), 1);
    frames.resize(attempt.tokens.size() + 1, 998);
    const std::string dropped = drop_unplaced_words(attempt, frames, context());
    EXPECT_EQ(frames.size(), attempt.tokens.size() + 1);
    return dropped;
  };
  EXPECT_EQ(drop({0, 500, 996, 998, 998}), " c d e");
  EXPECT_EQ(tokenizer.decode(attempt.tokens), " a b");
  EXPECT_EQ(attempt.tokens.back(), time(10));
  EXPECT_EQ(drop({0, 998, 998, 998}, 1), " b c d");
  EXPECT_THAT(attempt.tokens, testing::ElementsAre(time(0), testing::_, letter, time(9.9)));
  EXPECT_EQ(drop({0, 500, 998, 998}), "");
  EXPECT_EQ(drop({0, 970, 980, 990}), "");
  expect_switch_and_counter(Rule::drop_unplaced_words, [&] { return !drop({0, 998, 998, 998}).empty(); });
}

TEST_F(Recovery, TimestampsAreNotForcedOnAModelThatGivesThemNoProbability) {
  std::vector<float> logits(kMiniatureDimensions.vocabulary_size);
  EXPECT_FALSE(should_decode_without_timestamps(logits, context()));
  logits[letter] = 30;
  expect_switch_and_counter(Rule::decode_without_timestamps,
                            [&] { return should_decode_without_timestamps(logits, context()); });
}

TEST_F(Recovery, AFailedAttemptIsRetriedWithoutApproximations) {
  const Attempt good = attempt_of({time(0), letter, time(10)});
  Attempt failed = good;
  failed.average_log_probability = -2;
  EXPECT_FALSE(should_retry_without_approximations(good, false, context()));
  expect_switch_and_counter(Rule::retry_without_approximations,
                            [&] { return should_retry_without_approximations(failed, false, context()); });
}

}  // namespace
}  // namespace fluister
