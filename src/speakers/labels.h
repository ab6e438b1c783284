#pragma once

#include <span>

#include "fluister/speakers.h"
#include "speakers/pieces.h"

namespace fluister::speakers {

// Clusters the pieces of a whole recording, names the speakers, and sets the transcript's turns. Its segments, if it
// has any, must have words. They are cut where the speaker changes.
void label_speakers(std::span<const Piece> pieces, const DiarizeOptions& options, Transcript& transcript);

}  // namespace fluister::speakers
