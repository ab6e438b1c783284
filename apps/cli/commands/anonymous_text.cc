#include "commands/anonymous_text.h"

#include <algorithm>
#include <array>

namespace fluister::cli {
namespace {

constexpr std::string_view kSeparators = "/\\";
constexpr std::string_view kBeforePath = " \n'\"(=";

bool starts_private_path(std::string_view word) {
  constexpr std::array kSystemFolders = {"/dev/", "/etc/", "/usr/lib", "/lib/", "/system/", "/vendor/"};
  if (std::ranges::any_of(kSystemFolders, [&](const char* folder) { return word.starts_with(folder); })) return false;
  const bool has_drive = word.size() > 2 && word[1] == ':' && kSeparators.find(word[2]) != std::string_view::npos;
  return has_drive || (word.size() > 1 && word[1] != ' ' && kSeparators.find(word[0]) != std::string_view::npos);
}

}  // namespace

std::string without_folders(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const bool starts_word = at == 0 || kBeforePath.find(text[at - 1]) != std::string_view::npos;
    if (starts_word && starts_private_path(text.substr(at))) {
      result += ".../";
      at = text.find_last_of(kSeparators, text.find('\n', at)) + 1;
    } else {
      result += text[at++];
    }
  }
  return result;
}

}  // namespace fluister::cli
