#pragma once

#include <span>
#include <vector>

#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"
#include "whisper/search/timed_spans.h"

// Rules for speech that got no words.
//
// Whisper can pass over whole sentences. If its timestamps show the gap, has_missed_speech() finds it. But a segment's
// timestamps can also run across the skipped sentence. Then three steps are needed:
//  1. may_have_skipped_speech() notices a segment with too few tokens for its speech, and the text is aligned.
//  2. cut_at_skipped_speech() finds the token that the alignment stretched over the sentence, and opens a gap there.
//  3. has_missed_speech() finds that gap like any other.
// The gap is then decoded again on its own. That retry is forced to give words, so is_reliable_retry() and is_echo()
// decide whether they are kept.
namespace fluister {

bool may_have_skipped_speech(const Attempt& attempt, const RuleContext& context);

// Appends `span` to `spans`, cut in pieces wherever a token is aligned with more speech than it can account for.
// `token_frames` has the start of each of its tokens, and then their end.
void cut_at_skipped_speech(TimedSpan span, std::span<const int> token_frames, const RuleContext& context,
                           std::vector<TimedSpan>& spans);

// `speech` is that of a span which no segment covers.
bool has_missed_speech(std::span<const float> speech, const RecoveryThresholds& thresholds);

// Whether the words of a retry pass the usual thresholds, and a stricter one for no_speech_prob. A distant voice, which
// the model had reason to pass over, would come back garbled.
bool is_reliable_retry(const Attempt& attempt, const RecoveryThresholds& thresholds, const TranscribeOptions& options);

struct SpokenText {
  std::vector<Token> tokens;  // Of text only.
  int speech_frames = 0;
};

// Whether a retry only repeats a neighbouring segment. Then the speech did get its words, in a segment whose timestamps
// were wrong.
bool is_echo(const SpokenText& retry, const SpokenText& neighbour, const RecoveryThresholds& thresholds);

}  // namespace fluister
