#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"
#include "whisper/formats/whisper_checkpoint.h"

// Whisper's forward pass.
namespace fluister {

// Whether the graphs may have the op MergeRows.
enum class Merges { left_out, included };

class WhisperGraphs {
 public:
  explicit WhisperGraphs(const WhisperCheckpoint& model, Merges merges = Merges::left_out);

  // Mel [frames][mel_bins] to features [frames / 2][width].
  const Graph& encode() const { return graphs_[0]; }
  // Projects the features to keys and values, and stores them in the cross-attention cache of the run's group.
  const Graph& project() const { return graphs_[1]; }
  // Tokens to the logits of the taken rows, using each group's two KV caches.
  const Graph& decode() const { return graphs_[2]; }
  // Like encode(), but also stores each layer's keys and values in the cross-attention cache of the run's group, for
  // use as frozen padding.
  const Graph& freeze() const { return graphs_[3]; }
  // Like decode(), but the output is the attention scores of the alignment heads instead of logits.
  const Graph& align() const { return graphs_[4]; }
  // Like encode(), but merges similar frames after each layer's attention. Exists only with Merges::included.
  const Graph& encode_merging() const { return graphs_.at(5); }

  std::span<const Graph> all() const { return graphs_; }

 private:
  std::vector<Graph> graphs_;
};

}  // namespace fluister
