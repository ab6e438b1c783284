#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "speakers/embedding.h"
#include "speakers/filter_bank.h"
#include "speakers/segmentation.h"

// Cuts a recording into pieces that each hold one person's speech, and embeds them.
//
// The segmentation network runs on windows of 10 s, which overlap by half. A window decides only about its middle half,
// where the network has context on both sides, so each moment is embedded about once. A piece is a local speaker's
// speech between two pauses, cut to at most 3 s. Cutting at every pause matters, because the network often takes two
// similar voices for one local speaker, and only the embeddings can then tell them apart.
namespace fluister::speakers {

inline constexpr int kHopFrames = 296;
inline constexpr int kHopSamples = kHopFrames * kFrameSamples;

struct Piece {
  std::int64_t window = 0;
  int local_speaker = 0;
  double start = 0;  // Seconds from the start of the recording.
  double end = 0;
  double solo_seconds = 0;  // How much of it nobody else speaks in.
  // How much speech the embedding is made of. That can be more than the piece, if its speech continues past the middle
  // half of the window.
  double embedded_seconds = 0;
  bool is_overlapped = false;    // Whether it was embedded with someone else's speech, for lack of solo speech.
  std::vector<float> embedding;  // Empty if the piece is too short to embed.
};

// The working memory of one thread.
class PieceFinder {
 public:
  PieceFinder(const HostGraphs& segmentation, const HostGraphs& embedding)
      : segmentation_(segmentation), embedding_(embedding) {}

  // `samples` start at `window` * kHopSamples. There are kWindowSamples of them, unless `is_last` is set.
  std::vector<Piece> find(std::vector<float> samples, std::int64_t window, bool is_last);

 private:
  HostGraphs::Runner segmentation_;
  HostGraphs::Runner embedding_;
  FilterBank filter_bank_;
};

}  // namespace fluister::speakers
