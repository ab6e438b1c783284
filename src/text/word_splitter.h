#pragma once

#include <string_view>
#include <vector>

namespace fluister {

// Pre-tokenizes valid UTF-8 with GPT-2's pattern. No token crosses the boundary of a piece, and the pieces add up to
// `text`.
std::vector<std::string_view> split_for_tokens(std::string_view text);

}  // namespace fluister
