#include "whisper/recovery/failed_attempts.h"

#include <algorithm>
#include <tuple>

#include "text/trim.h"
#include "whisper/search/timed_spans.h"

namespace fluister {

bool should_retry_without_approximations(const Attempt& attempt, bool may_be_empty, const RuleContext& context) {
  const auto has_words = [&](std::span<const Token> tokens) { return !trim(context.tokenizer.decode(tokens)).empty(); };
  const auto is_after_end = [&](const TimedSpan& span) {
    return span.start >= context.frames && has_words(span.tokens);
  };
  const WindowSpans window = split_at_timestamps(attempt.tokens, context.first_timestamp(), context.frames);
  const bool looks_wrong = needs_higher_temperature(attempt, context.options) || is_silence(attempt, context.options) ||
                           (!has_words(attempt.tokens) && !may_be_empty) ||
                           std::ranges::any_of(window.spans, is_after_end);
  return looks_wrong && context.policy.apply(RecoveryRule::retry_without_approximations);
}

bool should_keep_earlier_attempt(const Attempt& earlier, const Attempt& latest, const RuleContext& context) {
  const auto score = [&](const Attempt& attempt) {
    return std::tuple(!needs_higher_temperature(attempt, context.options), !repeats_itself(attempt, context.options),
                      attempt.average_log_probability);
  };
  const bool latest_is_better = score(latest) > score(earlier);
  return !latest_is_better && context.policy.apply(RecoveryRule::keep_best_attempt);
}

bool should_drop_prompt(const Attempt& attempt, const RuleContext& context) {
  const bool has_failed = needs_higher_temperature(attempt, context.options) || attempt.ending == Ending::cut;
  return has_failed && context.policy.apply(RecoveryRule::drop_failed_prompt);
}

}  // namespace fluister
