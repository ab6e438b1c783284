#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"
#include "parakeet/formats/parakeet_checkpoint.h"

namespace fluister::parakeet {

// The encoder takes this much audio in one pass, from one window or from several.
inline constexpr int kFullWindowsPerPass = 3;
// The decoder's graphs take this many rows at once.
inline constexpr int kMaxDecoderRows = 32;

enum class GraphName {
  subsample,  // One window's normalized mel spectrogram, to the input of the first block.
  encode,     // That input for several windows, to the encoder's term of the joint network.
  embed,      // Tokens to their embeddings.
  predict,    // The last LSTM layer's output, to the decoder's term of the joint network.
  // The joint network's hidden layer, to logits. The input of `tokens` is padded as FoldedWeights::token_logits() says.
  tokens,
  durations,
  first_lstm,  // Each LSTM layer has a graph, from its input and its previous output to its four gates.
};

// In the order of GraphName.
std::vector<Graph> build_graphs(const ParakeetCheckpoint& checkpoint);

// The multiply-adds of a run of `graph` with so many rows in each group, and the weights that it reads.
struct GraphCosts {
  double multiply_adds = 0;
  double weights = 0;
};
GraphCosts costs_of(const Graph& graph, std::span<const int> group_rows);

}  // namespace fluister::parakeet
