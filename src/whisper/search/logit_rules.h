#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fluister/transcribe_options.h"
#include "text/tokenizer.h"
#include "whisper/search/grammar_matcher.h"
#include "whisper/search/loops.h"
#include "whisper/search/punctuation.h"

namespace fluister {

// The constraints that differ between the searches of one transcription.
struct WindowRules {
  int needs_words_before = 0;  // A later segment that opens before this frame must get words.
  bool needs_words = false;    // Whether the first segment must get words.
  bool timestamps = true;
  bool continues_text = false;  // The context ends with this window's own first words, so the text may end at once.
  // Set to use PunctuationBias: the number of unpunctuated words that the context ends with.
  std::optional<float> unpunctuated_words;
  std::optional<LoopSize> stop_at_loop;
  std::vector<Token> prefix;  // Text that must come first.
};

// Restricts the next token, by openai/whisper's logit filters and those that the options add. Threads may share one.
class LogitRules {
 public:
  explicit LogitRules(const Tokenizer& tokenizer, const TranscribeOptions& options = {});

  const SpecialTokens& special() const { return tokenizer_.special(); }
  const PunctuationBias& punctuation() const { return punctuation_; }

  // Forbids or lowers tokens in `logits`, which follow the `sampled` tokens of a window.
  void apply(std::span<const Token> sampled, std::span<float> logits, const WindowRules& window = {}) const;

  // With a grammar, each search needs its own matcher, and must call apply_grammar() after apply().
  std::optional<GrammarMatcher> make_matcher() const;
  void apply_grammar(std::span<const Token> sampled, std::span<float> logits, GrammarMatcher& matcher) const;

 private:
  void suppress(const TranscribeOptions& options);
  void discourage_repetition(std::span<const Token> sampled, std::span<float> logits) const;
  void order_timestamps(std::span<const Token> sampled, std::span<float> logits, const WindowRules& window) const;

  const Tokenizer& tokenizer_;
  Token space_;
  PunctuationBias punctuation_;
  std::vector<Token> suppressed_;
  float repetition_penalty_;
  std::size_t no_repeat_ngram_size_;
  std::optional<Grammar> grammar_;
  float grammar_penalty_;
};

}  // namespace fluister
