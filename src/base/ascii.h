#pragma once

#include <string>
#include <string_view>

namespace fluister {

// Unlike std::tolower, this ignores the locale. In a Turkish locale, the lower case of I is not i.
inline std::string ascii_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace fluister
