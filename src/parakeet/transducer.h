#pragma once

#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister::parakeet {

// The decoder's state after some tokens. It is empty before the first.
struct Prediction {
  std::vector<float> outputs;  // Of the LSTM, [layers][width].
  std::vector<float> cells;
  std::vector<float> term;  // For the joint network.
};

// The networks that a search runs: a decoder that reads the text so far, and a joint network that combines it with one
// row of the encoder's output. Each row's result is independent of the other rows.
class Transducer {
 public:
  struct Advance {
    Prediction* prediction;
    Token token;
  };
  struct Pair {
    std::span<const float> encoded;
    const Prediction* prediction;
  };
  struct Logits {
    std::vector<float> tokens;  // [pairs][text tokens + 1]
    std::vector<float> durations;
  };

  virtual ~Transducer() = default;
  virtual void advance(std::span<const Advance> rows) = 0;
  virtual void join(std::span<const Pair> pairs, Logits& logits) = 0;
};

}  // namespace fluister::parakeet
