#pragma once

#include <cstdint>
#include <span>

#include "fluister/transcript.h"

namespace fluister {

// The probability of speech in each frame that some segments may take.
struct HeardFrames {
  std::int64_t first_frame;
  std::span<const float> speech;
};

// Gives one window's segments their words, from the aligned times of their tokens. Each then begins and ends with them.
void time_words(std::span<Segment> segments, const HeardFrames& heard);

// Moves the times of segments, words and tokens into `room`, which must not end before it starts.
void keep_within(std::span<Segment> segments, TimeRange room);

}  // namespace fluister
