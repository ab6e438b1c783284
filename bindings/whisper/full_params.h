#pragma once

#include "handles.h"

namespace fluister::whisper_cpp {

// Without callbacks. It warns, once for each state, of the fields that have no effect, and throws for those that are
// not supported.
TranscribeOptions options_of(const whisper_full_params& params, const whisper_context& context, whisper_state& state);

}  // namespace fluister::whisper_cpp
