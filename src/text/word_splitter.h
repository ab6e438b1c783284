#pragma once

#include <string_view>
#include <vector>

namespace fluister {

// Cuts valid UTF-8 into the pieces that no token crosses, by GPT-2's pattern. Together they are all of `text`.
std::vector<std::string_view> split_for_tokens(std::string_view text);

}  // namespace fluister
