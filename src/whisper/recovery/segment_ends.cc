#include "whisper/recovery/segment_ends.h"

#include <algorithm>
#include <vector>

#include "audio/window_boundaries.h"
#include "fluister/stages.h"
#include "whisper/search/timed_spans.h"

namespace fluister {
namespace {

void append_timestamp(Attempt& attempt, Token timestamp) {
  attempt.tokens.push_back(timestamp);
  attempt.probabilities.push_back(1);
}

}  // namespace

int frame_before_which_words_are_required(const RuleContext& context) {
  const int frame = start_of_last_speech(context.speech, context.policy.thresholds.min_segment_speech.frames());
  return frame > 0 && !context.is_open_ended && context.policy.apply(RecoveryRule::require_words) ? frame : 0;
}

void continue_at_token_limit(Attempt& attempt, const RuleContext& context) {
  const std::vector<Token>& tokens = attempt.tokens;
  if (attempt.ending != Ending::no_room || tokens.size() < 2) return;
  const bool ends_closed = tokens.back() >= context.first_timestamp() && tokens.end()[-2] < context.first_timestamp();
  if (ends_closed && context.policy.apply(RecoveryRule::continue_at_token_limit))
    append_timestamp(attempt, tokens.back());
}

void close_last_segment(Attempt& attempt, const RuleContext& context) {
  if (attempt.ending != Ending::end_of_text || context.is_open_ended ||
      !context.policy.is_on(RecoveryRule::close_last_segment))
    return;
  const std::span open = split_at_timestamps(attempt.tokens, context.first_timestamp(), context.frames).unfinished;
  if (open.size() < 2) return;
  const RecoveryThresholds& thresholds = context.policy.thresholds;
  const int start = std::min((open.front() - context.first_timestamp()) * kFramesPerTimestamp, context.frames);
  const int speech = count_speech_frames(context.speech.subspan(start));
  const std::ptrdiff_t max_speech =
      thresholds.min_missed_speech.frames() + thresholds.speech_per_token.frames() * (std::ssize(open) - 1);
  if (speech >= thresholds.min_segment_speech.frames() && speech <= max_speech &&
      context.policy.apply(RecoveryRule::close_last_segment))
    append_timestamp(attempt, context.first_timestamp() + context.frames / kFramesPerTimestamp);
}

void reopen_last_segment(Attempt& attempt, const RuleContext& context) {
  const WindowSpans window = split_at_timestamps(attempt.tokens, context.first_timestamp(), context.frames);
  if (!context.is_open_ended || context.frames < kWindowFrames || window.spans.size() < 2 || !window.unfinished.empty())
    return;
  const TimedSpan& last = window.spans.back();
  if (last.end < context.frames - context.policy.thresholds.min_distance_from_cut.frames() ||
      last.start < context.frames / 3 || !context.policy.apply(RecoveryRule::reopen_last_segment))
    return;
  attempt.tokens.pop_back();
  attempt.probabilities.pop_back();
}

}  // namespace fluister
