#pragma once

#include <string>
#include <string_view>

#include "base/ascii.h"

namespace fluister {

// Normalizes English text for comparison: converts it to lower case, and removes spaces and ASCII punctuation.
inline std::string letters_of(std::string_view text) {
  std::string letters = ascii_lower_case(text);
  std::erase_if(letters, [](unsigned char character) {
    return character < 0x80 && (character < 'a' || character > 'z') && (character < '0' || character > '9');
  });
  return letters;
}

}  // namespace fluister
