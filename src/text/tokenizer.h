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
  // `vocabulary` has the bytes of each text token. `vocabulary_size` also counts the special tokens. Whisper has 1608
  // special tokens, or 1609 with Cantonese, and any other count throws.
  Tokenizer(std::vector<std::string> vocabulary, int vocabulary_size);

  const SpecialTokens& special() const { return special_; }
  int size() const { return size_; }
  bool multilingual() const;

  // Throws if `text` is not UTF-8. Text that spells the name of a special token is encoded as ordinary text.
  std::vector<Token> encode(std::string_view text) const;
  // Leaves out special tokens, and puts U+FFFD in place of bytes that are not UTF-8.
  std::string decode(std::span<const Token> tokens) const;
  // The text of decode(), split into one string per token. A token that only continues a character gets an empty
  // string.
  std::vector<std::string> spell(std::span<const Token> tokens) const;
  // Empty for a special token. This function, decode() and spell() throw for an id outside the vocabulary.
  std::string_view bytes(Token token) const;

  // Tokens that begin speaker tags, sound annotations and music notes, in order of id.
  std::vector<Token> non_speech_tokens() const;

 private:
  BytePairEncoder encoder_;
  SpecialTokens special_;
  int size_;
};

}  // namespace fluister
