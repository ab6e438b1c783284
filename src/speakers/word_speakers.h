#pragma once

#include <span>
#include <vector>

#include "fluister/transcript.h"
#include "speakers/turns.h"

namespace fluister::speakers {

// Returns the speaker of each word of `segments`, in order. Without any turns, that is speaker 0.
//
// A word belongs to the speaker whose turns cover it best. But word times are inexact, and two people can speak at
// once. So the Viterbi algorithm also charges for each change of speaker: little after a sentence or a pause, and most
// in the middle of a clause.
std::vector<int> speakers_of_words(std::span<const Segment> segments, std::span<const Turn> turns);

// Cuts the segments wherever the speaker changes, and numbers them anew. `speakers` has a name for each word.
std::vector<Segment> split_by_speaker(std::span<const Segment> segments, std::span<const std::string> speakers);

}  // namespace fluister::speakers
