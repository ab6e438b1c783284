#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// The vocabulary of text tokens, and tiktoken's byte pair encoding of a word.
class BytePairEncoder {
 public:
  explicit BytePairEncoder(std::vector<std::string> vocabulary);

  int size() const { return static_cast<int>(vocabulary_.size()); }
  const std::string& bytes(Token token) const { return vocabulary_[token]; }

  // A word that is itself a token is encoded as that token. Any other word starts as single bytes. The adjacent pair
  // that forms the token with the lowest id is then merged, leftmost first, until no pair forms a token.
  void append_tokens(std::string_view word, std::vector<Token>& tokens) const;

 private:
  static constexpr Token kNone = -1;

  std::size_t slot_of(std::string_view bytes) const;
  Token find(std::string_view bytes) const { return slots_[slot_of(bytes)]; }
  // Returns the end offset of each of the word's tokens, indexed by the offset of the token's first byte.
  std::vector<std::size_t> merge(std::string_view word) const;

  std::vector<std::string> vocabulary_;
  // An open-addressing hash table of ids. It is built at every start-up, where the 50,000 allocations of a map would
  // take noticeable time.
  std::vector<Token> slots_;
};

}  // namespace fluister
