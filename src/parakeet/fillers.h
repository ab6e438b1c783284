#pragma once

#include "parakeet/words.h"

namespace fluister::parakeet {

// Removes "uh" and "um" from English words, and repairs the capitals and punctuation around them.
void remove_fillers(Words& words);

}  // namespace fluister::parakeet
