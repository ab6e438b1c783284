#pragma once

#include <vector>

#include "engine/live/live_window.h"
#include "engine/window_task.h"
#include "engine/word_times.h"

namespace fluister {

// The words of a window that begins at `first_frame`, timed within `open`: the part that has no words yet.
// None if the model seems to have made them up.
std::vector<LiveWord> read_live_words(const Tokenizer& tokenizer, const WindowResult& result, std::int64_t first_frame,
                                      const HeardFrames& open, const TranscribeOptions& options);

}  // namespace fluister
