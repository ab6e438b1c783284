#pragma once

#include "handles.h"

namespace fluister::whisper_cpp {

// Converts `params`, except for the callbacks. Warns about fields that have no effect, once per state, and throws for
// fields that are not supported.
TranscribeOptions options_of(const whisper_full_params& params, const whisper_context& context, whisper_state& state);

}  // namespace fluister::whisper_cpp
