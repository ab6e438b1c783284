#pragma once

#include <span>

#include "fluister/transcript.h"

namespace fluister {

// The least that counts as a loop: so many copies of one phrase, which together have so many tokens.
struct LoopSize {
  int copies;
  int tokens;
};

bool ends_in_loop(std::span<const Token> text, LoopSize size);

}  // namespace fluister
