#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "whisper/search/decoder_rows.h"
#include "whisper/search/logit_rules.h"
#include "whisper/search/strategy.h"

namespace fluister {

enum class Ending { end_of_text, no_room, loop, cut /* by the caller */ };

struct SearchResult {
  std::vector<Token> tokens;  // Without the end of text.
  double average_log_probability = 0;
  double no_speech_probability = 0;
  std::vector<float> probabilities;  // Of each token.
  Ending ending = Ending::end_of_text;
};

// The slots that a search of `width` hypotheses can need, in a decoder of `positions`.
constexpr int slots_needed(int width, int positions) { return positions + (width - 1) * (positions / 2); }

// One attempt at one window: a state machine that asks for rows and is given their logits.
//
// A hypothesis holds the slots that it sees, so a fork moves no keys or values. The slots of dropped hypotheses are
// used again, which keeps the pool little longer than the text.
class WindowSearch {
 public:
  // `context` is the previous text, if any, and the start tokens. `positions` is the decoder's length.
  WindowSearch(std::span<const Token> context, int positions, const LogitRules& rules,
               std::unique_ptr<Strategy> strategy, WindowRules window = {});

  bool done() const { return live_count_ == 0; }
  bool is_at_start() const { return !done() && live_.hypotheses.front().tokens.empty(); }
  const DecoderRows& rows() const { return rows_; }

  // `logits` is [taken rows][vocabulary], and is changed. Only a hypothesis that finishes allocates memory.
  void accept(std::span<float> logits);

  // The best finished hypothesis: by mean log probability, or with the length penalty of Wu et al. (2016).
  SearchResult result(std::optional<double> length_penalty) const;

 private:
  // Room for the most hypotheses, of which the first few are in use.
  struct Generation {
    std::vector<Hypothesis> hypotheses;
    std::vector<std::vector<int>> slots;  // For each hypothesis, those after the context.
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
  std::vector<Token> text_;  // Scratch.
  std::vector<Hypothesis> finished_;
  std::size_t ended_count_ = 0;  // The first so many of those reached the end of text.
  bool looped_ = false;
};

}  // namespace fluister
