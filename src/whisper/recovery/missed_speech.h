#pragma once

#include <span>
#include <vector>

#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"
#include "whisper/search/timed_spans.h"

// Rules for speech that got no words.
//
// Whisper can pass over whole sentences. If its timestamps show the gap, has_missed_speech() finds it. But a segment's
// timestamps can also run across the skipped sentence. Then cut_at_skipped_speech() finds the token that the alignment
// stretched over the sentence, and opens a gap there.
//
// The gap is then decoded again on its own. That retry is forced to give words, so they are kept only if
// is_reliable_retry() says so.
namespace fluister {

// Appends `span` to `spans`, cut in pieces wherever a token is aligned with more speech than it can account for.
// `token_frames` has the start of each of its tokens, and then their end.
void cut_at_skipped_speech(TimedSpan span, std::span<const int> token_frames, const RuleContext& context,
                           std::vector<TimedSpan>& spans);

// `speech` is that of a span which no segment covers.
bool has_missed_speech(std::span<const float> speech, const RecoveryThresholds& thresholds);

// A few forced words are often a stock phrase, or a distant voice that comes back garbled. So the text of a short retry
// must also have a low no_speech_prob.
bool is_reliable_retry(const Attempt& attempt, const RuleContext& context);

}  // namespace fluister
