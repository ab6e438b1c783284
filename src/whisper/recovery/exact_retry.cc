#include "whisper/recovery/exact_retry.h"

#include <algorithm>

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

}  // namespace fluister
