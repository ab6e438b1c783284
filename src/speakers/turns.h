#pragma once

#include <span>
#include <vector>

#include "speakers/clustering.h"

namespace fluister::speakers {

struct Turn {
  double start = 0;
  double end = 0;
  int speaker = 0;  // An index of the clusters.
};

// Gives every piece to a cluster, and joins each speaker's neighbouring pieces. The result is sorted by start.
//
// A long piece goes to the most similar cluster. A short one, such as "Yes", has an unreliable embedding. It then
// follows the other pieces of its local speaker, and avoids the clusters of the window's other local speakers.
std::vector<Turn> find_turns(std::span<const Piece> pieces, std::span<const Cluster> clusters);

}  // namespace fluister::speakers
