#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/transcript.h"
#include "text/byte_pair_encoder.h"

namespace fluister {

// Whisper's byte-level BPE. A token's id is its merge rank, so the vocabulary alone defines it. Threads may share one.
class Tokenizer {
 public:
  // `vocabulary` has the bytes of each ordinary token; `vocabulary_size` counts the special ones too.
  // Whisper has 1608 of those, or 1609 with Cantonese; any other count is refused.
  Tokenizer(std::vector<std::string> vocabulary, int vocabulary_size);

  const SpecialTokens& special() const { return special_; }
  int size() const { return size_; }
  bool multilingual() const;

  // Throws if `text` is not UTF-8. The spelling of a special token is ordinary text.
  std::vector<Token> encode(std::string_view text) const;
  // Leaves out special tokens, and puts U+FFFD in place of bytes that are not UTF-8.
  std::string decode(std::span<const Token> tokens) const;
  // The same text, divided among the tokens. Those that go on with a character have none of their own.
  std::vector<std::string> spell(std::span<const Token> tokens) const;
  // Empty for a special token. Like the two before it, it throws for one that the model lacks.
  std::string_view bytes(Token token) const;

  // Tokens that begin speaker tags, sound annotations and music notes, in order of id.
  std::vector<Token> non_speech_tokens() const;

 private:
  BytePairEncoder encoder_;
  SpecialTokens special_;
  int size_;
};

}  // namespace fluister
