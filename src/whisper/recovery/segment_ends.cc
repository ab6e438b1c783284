#include "whisper/recovery/segment_ends.h"

#include <vector>

#include "audio/window_boundaries.h"
#include "fluister/stages.h"
#include "whisper/search/timed_spans.h"

namespace fluister {

int frame_before_which_words_are_required(const RuleContext& context) {
  const int frame = start_of_last_speech(context.speech, context.policy.thresholds.min_segment_speech.frames());
  return frame > 0 && !context.is_open_ended && context.policy.apply(RecoveryRule::require_words) ? frame : 0;
}

void continue_at_token_limit(Attempt& attempt, const RuleContext& context) {
  const std::vector<Token>& tokens = attempt.tokens;
  if (attempt.ending != Ending::no_room || tokens.size() < 2) return;
  const bool ends_closed = tokens.back() >= context.first_timestamp() && tokens.end()[-2] < context.first_timestamp();
  if (!ends_closed || !context.policy.apply(RecoveryRule::continue_at_token_limit)) return;
  attempt.tokens.push_back(tokens.back());
  attempt.probabilities.push_back(1);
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
