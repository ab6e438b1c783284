#include "text/word_splitter.h"

#include "text/pattern.h"

namespace fluister {
namespace {

// White space is spelled out, because tiktoken's \s is Unicode's White_Space, while PCRE2's also matches U+180E.
constexpr std::string_view kPattern = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+)"
                                      R"(| ?[^\t-\r\x{85}\p{Z}\p{L}\p{N}]+)"
                                      R"(|[\t-\r\x{85}\p{Z}]+(?![^\t-\r\x{85}\p{Z}]))"
                                      R"(|[\t-\r\x{85}\p{Z}]+)";

}  // namespace

std::vector<std::string_view> split_for_tokens(std::string_view text) {
  static const Pattern pattern(kPattern);
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, pattern.match_length(text).value_or(text.size())));
    text.remove_prefix(words.back().size());
  }
  return words;
}

}  // namespace fluister
