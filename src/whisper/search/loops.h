#pragma once

#include <span>

#include "fluister/transcript.h"

namespace fluister {

// The minimum size of a repetition loop: this many copies of one phrase, with this many tokens in total.
struct LoopSize {
  int copies;
  int tokens;
};

bool ends_in_loop(std::span<const Token> text, LoopSize size);

}  // namespace fluister
