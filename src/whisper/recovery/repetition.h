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

enum class RepetitionFix {
  none,       // There is no repetition, or the temperature fallback is left to deal with it.
  split,      // The caller should discard the attempt, and decode the parts that split_at_pause() gives.
  truncated,  // The attempt now ends before the repetition, with an open segment that leaves the rest to the next
              // window.
};

// For the first attempt at a request.
RepetitionFix fix_repetition(Attempt& attempt, const RuleContext& context);

// Splits `range` at the best pause near its middle. A part without speech is left out.
std::vector<FrameRange> split_at_pause(std::span<const float> speech, FrameRange range);

// Whether `length` tokens in a row come again later in `text`. That can happen in real speech too.
bool has_repeated_phrase(std::span<const Token> text, int length);

}  // namespace fluister
