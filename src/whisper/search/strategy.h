#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

struct Hypothesis {
  std::vector<Token> tokens;  // The sampled tokens, without the end of text.
  float log_probability = 0;
  std::vector<float> probabilities;  // The probability of each token.
};

// The next token of the live hypothesis `parent`.
struct Extension {
  int parent;
  Token token;
  float log_probability;  // The log probability of the whole extended sequence.
};

// Chooses how the live (unfinished) hypotheses are extended. A search starts with one empty hypothesis.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // `logits` is [live][vocabulary], after the logit rules. An extension by the end-of-text token finishes a hypothesis.
  virtual void extend(std::span<const Hypothesis> live, std::span<const float> logits,
                      std::vector<Extension>& extensions) = 0;

  // The most hypotheses that are live at once. If the search stops with fewer finished hypotheses than this, live ones
  // are added to them.
  virtual int width() const = 0;

  // The search stops when this many have finished.
  virtual int wanted() const = 0;
};

// Which beams are dropped even though there is room for them. The default keeps all, as openai/whisper does.
struct Pruning {
  float margin = std::numeric_limits<float>::infinity();  // Drops beams that are this many nats below the best.
  // Drops a beam if this many of its last tokens are the same as those of a better beam.
  int same_tokens = std::numeric_limits<int>::max();
  // In that comparison, timestamps that are close count as equal.
  Token first_timestamp = std::numeric_limits<Token>::max();
};

std::unique_ptr<Strategy> make_beam_search(int beams, double patience, Token end_of_text, Pruning pruning = {});

// Independent samples; at temperature 0, greedy search. Equal seeds give equal samples.
std::unique_ptr<Strategy> make_sampling(int samples, double temperature, std::uint64_t seed);

}  // namespace fluister
