#include "whisper/recovery/hallucination.h"

#include "audio/window_boundaries.h"

namespace fluister {

Hallucination check_hallucination(const Attempt& attempt, std::span<const float> segment_speech,
                                  const RuleContext& context) {
  const RecoveryThresholds& thresholds = context.policy.thresholds;
  const bool segment_lacks_speech = count_speech_frames(segment_speech) < thresholds.min_word_speech.frames();
  // VAD can take the onset of a note for a syllable, which is enough for a segment but not for a whole request.
  const bool request_lacks_speech = count_speech_frames(context.speech) < thresholds.min_segment_speech.frames();
  const bool model_agrees = suggests_no_speech(attempt, context.options);
  // The surer VAD is, the less is asked of the model.
  const bool is_made_up = segment_lacks_speech && request_lacks_speech
                              ? weakly_suggests_no_speech(attempt, thresholds, context.options)
                              : (segment_lacks_speech || request_lacks_speech) && model_agrees;
  if (is_made_up && context.policy.apply(RecoveryRule::drop_hallucination)) return Hallucination::dropped;
  // Without VAD there is only the model's own word, which is wrong too often to act on.
  const bool is_possible = segment_lacks_speech || (!context.options.voice_detection && model_agrees);
  return is_possible ? Hallucination::possible : Hallucination::no;
}

bool is_live_hallucination(const Attempt& attempt, std::span<const float> speech, const RecoveryPolicy& policy,
                           const TranscribeOptions& options) {
  return count_speech_frames(speech) < policy.thresholds.min_segment_speech.frames() &&
         suggests_no_speech(attempt, options) && policy.apply(RecoveryRule::drop_hallucination);
}

bool weakly_suggests_no_speech(const Attempt& attempt, const RecoveryThresholds& thresholds,
                               const TranscribeOptions& options) {
  return options.no_speech_threshold &&
         attempt.no_speech_probability > *options.no_speech_threshold * thresholds.weak_no_speech_share;
}

}  // namespace fluister
