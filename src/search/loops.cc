#include "search/loops.h"

#include <algorithm>

namespace fluister {

bool ends_in_loop(std::span<const Token> text) {
  constexpr std::size_t kLeastCopies = 3;
  constexpr std::size_t kLeastTokens = 32;
  for (std::size_t period = 1;; ++period) {
    const std::size_t length = std::max(kLeastCopies * period, kLeastTokens);
    if (length > text.size()) return false;
    const std::span tail = text.last(length);
    if (std::equal(tail.rbegin() + period, tail.rend(), tail.rbegin())) return true;
  }
}

bool says_phrase_twice(std::span<const Token> text) {
  constexpr std::size_t kPhraseTokens = 4;
  for (; text.size() >= 2 * kPhraseTokens; text = text.subspan(1)) {
    const auto rest = text.begin() + kPhraseTokens;
    if (std::search(rest, text.end(), text.begin(), rest) != text.end()) return true;
  }
  return false;
}

}  // namespace fluister
