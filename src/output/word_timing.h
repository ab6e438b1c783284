#pragma once

#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// Returns the words of the segment's text. Those that are also among its words keep their times and probabilities. The
// others share the time between those by their lengths, and have a probability of 1.
std::vector<TimedText> timed_anew(const Segment& segment);

}  // namespace fluister
