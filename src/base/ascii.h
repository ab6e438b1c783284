#pragma once

#include <string>
#include <string_view>

namespace fluister {

// std::tolower would follow the locale, and a Turkish one has another small I.
inline std::string ascii_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace fluister
