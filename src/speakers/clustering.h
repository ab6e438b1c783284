#pragma once

#include <span>
#include <vector>

#include "speakers/pieces.h"

// Finds how many speakers a recording has, and what each sounds like, by agglomerative clustering of its pieces.
//
// No fixed threshold on the similarity of embeddings works for all recordings. On a telephone line, two people can be
// more similar than one person is to themselves in a noisy room. So two clusters are merged while the mean similarity
// between them is nearly as high as the mean similarity within them. A cluster of few pieces says little about the
// latter, and is assumed to be typical. Every similarity is first corrected for the pieces' lengths, because a short
// piece has a noisy embedding. It counts against a merge if the segmentation network heard the two clusters as
// different local speakers.
//
// Only pieces with enough solo speech take part, so overlapping speech never makes a speaker. Nor does a cluster with
// only a few seconds of speech, which is mostly laughter or a cough, or one phrase that recurs. The
// pieces are added in blocks, and the clear merges are made after each block. That keeps the time linear in the
// recording's length, and the memory constant.
namespace fluister::speakers {

struct Cluster {
  std::vector<float> centroid;  // It has a length of 1.
  double seconds = 0;
};

// Returns the speakers, the one with the most speech first. Empty if no piece has an embedding.
std::vector<Cluster> cluster_pieces(std::span<const Piece> pieces, int min_speakers, int max_speakers);

// The expected similarity of an embedding of this much speech with the speaker's true one.
double reliability(double seconds);

}  // namespace fluister::speakers
