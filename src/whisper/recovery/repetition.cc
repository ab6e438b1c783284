#include "whisper/recovery/repetition.h"

#include <algorithm>
#include <set>
#include <string>

#include "whisper/search/timed_spans.h"

namespace fluister {
namespace {

// The tokens of the segments before the first one whose text comes twice. At most half of the segments count.
std::size_t count_tokens_before_repetition(const Attempt& attempt, const RuleContext& context) {
  const WindowSpans window = split_at_timestamps(attempt.tokens, context.first_timestamp(), context.frames);
  std::set<std::string> texts;
  std::size_t count = 0;
  for (const TimedSpan& span : std::span(window.spans).first(window.spans.size() / 2)) {
    if (!texts.insert(context.tokenizer.decode(span.tokens)).second) break;
    count += span.tokens.size();
  }
  return count;
}

}  // namespace

std::optional<LoopSize> loop_to_stop_at(const RecoveryPolicy& policy) {
  if (!policy.is_on(RecoveryRule::stop_at_loop)) return std::nullopt;
  return LoopSize{policy.thresholds.min_loop_copies, policy.thresholds.min_loop_tokens};
}

RepetitionFix fix_repetition(Attempt& attempt, const RuleContext& context) {
  if (!repeats_itself(attempt, context.options)) return RepetitionFix::none;
  const RecoveryPolicy& policy = context.policy;
  if (context.frames >= policy.thresholds.min_length_to_split.frames() && policy.apply(RecoveryRule::split_repetition))
    return RepetitionFix::split;

  const std::size_t kept = count_tokens_before_repetition(attempt, context);
  if (kept == 0 || !policy.apply(RecoveryRule::truncate_repetition)) return RepetitionFix::none;
  // The token after them is the timestamp that opens the next segment.
  attempt.tokens.resize(kept + 1);
  attempt.probabilities.resize(kept + 1);
  attempt.ending = Ending::cut;
  attempt.compression_ratio = compression_ratio(context.tokenizer.decode(attempt.tokens));
  return RepetitionFix::truncated;
}

std::vector<FrameRange> split_at_pause(std::span<const float> speech, FrameRange range) {
  const int middle = range.begin + find_middle(speech.subspan(range.begin, range.size()));
  std::vector<FrameRange> parts;
  for (const FrameRange part : {FrameRange{range.begin, middle}, {middle, range.end}}) {
    const FrameRange spoken = trim_to_speech(speech, part);
    if (spoken.size() > 0) parts.push_back(spoken);
  }
  return parts;
}

bool has_repeated_phrase(std::span<const Token> text, int length) {
  for (; std::ssize(text) >= std::ptrdiff_t{2} * length; text = text.subspan(1)) {
    const auto rest = text.begin() + length;
    if (std::search(rest, text.end(), text.begin(), rest) != text.end()) return true;
  }
  return false;
}

}  // namespace fluister
