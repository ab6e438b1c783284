#include "whisper/recovery/repetition.h"

namespace fluister {

std::optional<LoopSize> loop_to_stop_at(const RecoveryPolicy& policy) {
  if (!policy.is_on(RecoveryRule::stop_at_loop)) return std::nullopt;
  return LoopSize{policy.thresholds.min_loop_copies, policy.thresholds.min_loop_tokens};
}

bool should_split_repetition(const Attempt& attempt, const RuleContext& context) {
  return repeats_itself(attempt, context.options) &&
         context.frames >= context.policy.thresholds.min_length_to_split.frames() &&
         context.policy.apply(RecoveryRule::split_repetition);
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

}  // namespace fluister
