#pragma once

#include <vector>

#include "family/live_recognizer.h"
#include "whisper/decode_request.h"
#include "whisper/word_times.h"

namespace fluister {

// The words of a window that begins at `first_frame`, timed within `open`: the part that has no words yet.
// None if the model seems to have made them up.
std::vector<LiveWord> read_live_words(const Tokenizer& tokenizer, const DecodeResult& result, std::int64_t first_frame,
                                      const SpeechSpan& open, const DecodeSettings& settings);

}  // namespace fluister
