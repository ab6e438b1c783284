#include "whisper/search/loops.h"

#include <algorithm>

namespace fluister {

bool ends_in_loop(std::span<const Token> text, LoopSize size) {
  for (std::size_t period = 1;; ++period) {
    const std::size_t length = std::max<std::size_t>(size.copies * period, size.tokens);
    if (length > text.size()) return false;
    const std::span tail = text.last(length);
    if (std::equal(tail.rbegin() + period, tail.rend(), tail.rbegin())) return true;
  }
}

}  // namespace fluister
