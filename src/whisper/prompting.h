#pragma once

#include <optional>
#include <span>
#include <vector>

#include "whisper/model_description.h"

namespace fluister {

// The prompt of a group of windows that pass their text on to each other: hotwords, and the latest text.
class PreviousText {
 public:
  // Starts with the options' hotwords and prompt. Warns if they do not fit.
  PreviousText(const ModelDescription& model, const TranscribeOptions& options);

  const std::vector<Token>& hotwords() const { return hotwords_; }
  // The hotwords, and as much of the latest text as fits.
  std::vector<Token> tokens() const;

  // The hotwords and the options' prompt.
  const std::vector<Token>& initial() const { return initial_; }
  // That of the latest text. None for the options' prompt.
  std::optional<int> language() const { return language_; }

  // Text in another language replaces what came before.
  void append(std::span<const Token> tokens, std::optional<int> language);
  void keep_last(std::size_t count);
  void clear() { text_.clear(); }

 private:
  std::size_t room_;  // For the text.
  std::vector<Token> hotwords_;
  std::vector<Token> initial_;
  std::vector<Token> text_;
  std::optional<int> language_;
};

// The tokens of the options' prefix. Warns if it is too long.
std::vector<Token> prefix_tokens(const ModelDescription& model, const TranscribeOptions& options);

}  // namespace fluister
