#pragma once

#include <span>

#include "fluister/transcript.h"

namespace fluister {

// Whether text tokens end in three or more copies of one phrase, which together are longer than people stammer.
bool ends_in_loop(std::span<const Token> text);

// Whether a few tokens in a row come again, as they may in speech too.
bool says_phrase_twice(std::span<const Token> text);

}  // namespace fluister
