#pragma once

#include <cstdint>
#include <span>

#include "fluister/transcript.h"

namespace fluister {

// The part of a recording that some segments must lie in, with VAD's probability for each of its frames.
struct SpeechSpan {
  std::int64_t first_frame;
  std::span<const float> speech;
};

// Gives one window's segments their words, from the aligned times of their tokens. Each then begins and ends with them.
void time_words(std::span<Segment> segments, const SpeechSpan& span);

// Moves the times of segments, words and tokens into `room`, which must not end before it starts.
void keep_within(std::span<Segment> segments, TimeRange room);

}  // namespace fluister
