#pragma once

#include <span>
#include <vector>

#include "text/tokenizer.h"

namespace fluister {

// Keeps the model from writing without punctuation.
//
// Whisper also learned from captions that have none. It can slip into that style, mostly where a window starts in
// mid-sentence, and then keeps it up for as long as its own text prompts it. Even so it gives marks more probability
// where a clause ends. So the longer the text has had no mark, the more the logits of the marks are raised. The first
// mark usually restores the normal style.
class PunctuationBias {
 public:
  explicit PunctuationBias(const Tokenizer& tokenizer);

  // The number of words at the end of `tokens` that no mark follows. If `tokens` have no mark, `before` is added.
  float unpunctuated_words(std::span<const Token> tokens, float before = 0) const;

  // Raises the marks' logits after so many `words` without one.
  void apply(float words, std::span<float> logits) const;
  // Whether apply() raised them anywhere in `tokens`.
  bool has_applied(std::span<const Token> tokens, float before) const;

 private:
  const Tokenizer& tokenizer_;
  std::vector<Token> marks_;
};

}  // namespace fluister
