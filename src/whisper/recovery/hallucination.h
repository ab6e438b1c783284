#pragma once

#include <span>

#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"

// Drops text that Whisper made up over silence or noise.
//
// Neither signal is enough alone: VAD misses quiet words, and the model's no_speech_prob is high for many real short
// utterances. So a segment is dropped only when both agree, and is flagged when only one does.
namespace fluister {

enum class Hallucination { no, possible, dropped };

// For a segment that has text. `segment_speech` is the part of `context.speech` between its timestamps.
Hallucination check_hallucination(const Attempt& attempt, std::span<const float> segment_speech,
                                  const RuleContext& context);

// For all the new words of a live update, which have no timestamps. `speech` is that of the audio that they came from.
bool is_live_hallucination(const Attempt& attempt, std::span<const float> speech, const RecoveryPolicy& policy,
                           const TranscribeOptions& options);

// Whether no_speech_prob is above the lower limit that applies where other evidence agrees.
bool weakly_suggests_no_speech(const Attempt& attempt, const RecoveryThresholds& thresholds,
                               const TranscribeOptions& options);

}  // namespace fluister
