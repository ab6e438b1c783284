#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fluister/transcribe_options.h"
#include "search/grammar_matcher.h"
#include "text/tokenizer.h"

namespace fluister {

// What differs between the windows of one transcription.
struct WindowRules {
  int whole_until =
      0;  // A later segment that is opened before this frame ends inside the window, so it must have words.
  bool needs_words = false;  // Likewise for the first segment.
  bool timestamps = true;
  bool goes_on = false;  // From text without timestamps that the context ends with. So it may end at once.
  bool stops_at_loop = false;
  std::vector<Token> prefix;  // Text that must come first.
};

// What may come next: openai/whisper's rules, and those that the options add. Threads may share one.
class LogitRules {
 public:
  explicit LogitRules(const Tokenizer& tokenizer, const TranscribeOptions& options = {});

  const SpecialTokens& special() const { return tokenizer_.special(); }

  // Forbids or lowers tokens in `logits`, which follow the `sampled` tokens of a window.
  void apply(std::span<const Token> sampled, std::span<float> logits, const WindowRules& window = {}) const;

  // If there is a grammar, each search needs a matcher, and apply_grammar() after apply().
  std::optional<GrammarMatcher> make_matcher() const;
  void apply_grammar(std::span<const Token> sampled, std::span<float> logits, GrammarMatcher& matcher) const;

 private:
  void suppress(const TranscribeOptions& options);
  void discourage_repetition(std::span<const Token> sampled, std::span<float> logits) const;
  void order_timestamps(std::span<const Token> sampled, std::span<float> logits, const WindowRules& window) const;

  const Tokenizer& tokenizer_;
  Token space_;
  std::vector<Token> suppressed_;
  float repetition_penalty_;
  std::size_t no_repeat_ngram_size_;
  std::optional<Grammar> grammar_;
  float grammar_penalty_;
};

}  // namespace fluister
