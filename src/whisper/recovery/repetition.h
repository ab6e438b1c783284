#pragma once

#include <optional>
#include <span>
#include <vector>

#include "audio/window_boundaries.h"
#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"

// Rules for text that repeats itself.
//
// openai/whisper raises the temperature, which also destroys whatever the speaker really did repeat. Only decoding the
// audio again with other boundaries can tell the two apart.
namespace fluister {

// For the search. None if it should not stop at a loop.
std::optional<LoopSize> loop_to_stop_at(const RecoveryPolicy& policy);

// For the first attempt at a request. If so, the caller discards it, and decodes the parts that split_at_pause() gives.
bool should_split_repetition(const Attempt& attempt, const RuleContext& context);

// Splits `range` at the best pause near its middle. A part without speech is left out.
std::vector<FrameRange> split_at_pause(std::span<const float> speech, FrameRange range);

}  // namespace fluister
