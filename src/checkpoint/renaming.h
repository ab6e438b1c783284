#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace fluister {

// rename_tensor() turns a model family's name for a tensor into a format's own name. It applies the renamings in order,
// and each replaces only its first match.
using Renaming = std::pair<std::string_view, std::string_view>;
inline std::string rename_tensor(std::string name, std::span<const Renaming> renamings) {
  for (const auto& [part, replacement] : renamings) {
    const std::size_t start = name.find(part);
    if (start != std::string::npos) name.replace(start, part.size(), replacement);
  }
  return name;
}

}  // namespace fluister
