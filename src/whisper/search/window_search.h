#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "whisper/search/decoder_rows.h"
#include "whisper/search/logit_rules.h"
#include "whisper/search/strategy.h"

namespace fluister {

enum class Ending { end_of_text, no_room, loop };

struct SearchResult {
  std::vector<Token> tokens;  // Without the end of text.
  double average_log_probability = 0;
  double no_speech_probability = 0;
  std::vector<float> probabilities;  // The probability of each token.
  Ending ending = Ending::end_of_text;
};

// The most KV cache slots that a search with `width` hypotheses can need, in a decoder of length `positions`.
constexpr int slots_needed(int width, int positions) { return positions + (width - 1) * (positions / 2); }

// One search over one window. It is a state machine: the caller runs the decoder on rows() and passes the logits to
// accept(), until done(). The search never calls the model itself, so a scheduler can batch the rows of many searches.
//
// Beam search usually reorders or copies the self-attention KV cache at every step. Here the cache is instead a pool of
// slots that all hypotheses share, and a slot holds the key and value of one token. The context fills the first slots,
// which every hypothesis sees. Each hypothesis also has a list of the slots of its own tokens, which becomes its row of
// the attention mask. A fork copies only that list, so no key or value ever moves. The order of the slots does not
// matter, because a token's position is already part of its key and value.
//
// At each step, a slot that no live hypothesis lists is free, and each new row takes the lowest free slot. Beams share
// most of their history and dropped beams release their slots, so the part of the pool in use stays little longer than
// the text. slots_needed() is the worst case, in which the hypotheses share only the context.
class WindowSearch {
 public:
  // `context` is the previous text, if any, and the start tokens. `positions` is the decoder's length.
  WindowSearch(std::span<const Token> context, int positions, const LogitRules& rules,
               std::unique_ptr<Strategy> strategy, WindowRules window = {});

  bool done() const { return live_count_ == 0; }
  bool is_at_start() const { return !done() && live_.hypotheses.front().tokens.empty(); }
  const DecoderRows& rows() const { return rows_; }

  // `logits` is [taken rows][vocabulary], and is overwritten. This allocates memory only when a hypothesis finishes.
  void accept(std::span<float> logits);

  // The best finished hypothesis: by mean log probability, or with the length penalty of Wu et al. (2016).
  SearchResult result(std::optional<double> length_penalty) const;

 private:
  // The hypotheses of one step. It has room for the maximum number, of which only the first are in use.
  struct Generation {
    std::vector<Hypothesis> hypotheses;
    std::vector<std::vector<int>> slots;  // For each hypothesis, the slots of its tokens after the context.
  };

  std::span<Hypothesis> live() { return std::span(live_.hypotheses).first(live_count_); }
  void reserve(int slots);
  void apply_extensions();
  bool stop_at_loop(LoopSize size);
  void finish();
  void ask_for_next_rows();

  const LogitRules& rules_;
  std::unique_ptr<Strategy> strategy_;
  WindowRules window_;
  std::optional<GrammarMatcher> matcher_;
  int context_size_;
  int max_tokens_;
  double no_speech_probability_ = 0;
  DecoderRows rows_;
  std::vector<Extension> extensions_;
  Generation live_;
  Generation parents_;
  std::size_t live_count_ = 1;
  std::vector<bool> used_slots_;
  std::vector<Token> text_;  // Scratch space for stop_at_loop().
  std::vector<Hypothesis> finished_;
  std::size_t ended_count_ = 0;  // This many of the first entries of `finished_` reached the end of text.
  bool looped_ = false;
};

}  // namespace fluister
