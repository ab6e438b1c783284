#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

struct Hypothesis {
  std::vector<Token> tokens;  // Sampled ones, without the end of text.
  float log_probability = 0;
  std::vector<float> probabilities;  // Of each token.
};

// The next token of the live hypothesis `parent`.
struct Extension {
  int parent;
  Token token;
  float log_probability;  // Of the whole sequence.
};

// Chooses how the live hypotheses go on. A search starts with a single empty one.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // `logits` is [live][vocabulary], after the rules. An extension by the end of text finishes a hypothesis.
  virtual void extend(std::span<const Hypothesis> live, std::span<const float> logits,
                      std::vector<Extension>& extensions) = 0;

  // The most hypotheses that are live at once. If the search stops with fewer finished ones, live ones fill up.
  virtual int width() const = 0;

  // The search stops when this many have finished.
  virtual int wanted() const = 0;
};

// Which beams are given up although there is room for them. The default keeps all, as openai/whisper does.
struct Pruning {
  float margin = std::numeric_limits<float>::infinity();      // Those this many nats below the best.
  int same_tokens = std::numeric_limits<int>::max();          // Those whose last so many tokens are a better one's.
  Token first_timestamp = std::numeric_limits<Token>::max();  // Timestamps that are close count as the same.
};

std::unique_ptr<Strategy> make_beam_search(int beams, double patience, Token end_of_text, Pruning pruning = {});

// Independent samples; at temperature 0, greedy search. Equal seeds give equal samples.
std::unique_ptr<Strategy> make_sampling(int samples, double temperature, std::uint64_t seed);

}  // namespace fluister
