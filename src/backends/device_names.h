#pragma once

#include <fmt/core.h>

#include <charconv>
#include <string_view>
#include <utility>

namespace fluister {

// Splits "vulkan:1" into "vulkan" and 1. A name without a number is returned unchanged, with 0.
inline std::pair<std::string_view, int> split_number(std::string_view name) {
  const std::size_t colon = name.find(':');
  int number = 0;
  if (colon != std::string_view::npos) std::from_chars(name.data() + colon + 1, name.data() + name.size(), number);
  const std::string_view family = name.substr(0, colon);
  return number >= 0 && name == fmt::format("{}:{}", family, number) ? std::pair(family, number) : std::pair(name, 0);
}

}  // namespace fluister
