#include "parakeet/hotwords.h"

#include <algorithm>
#include <map>
#include <string>

#include "text/normalization.h"
#include "text/trim.h"
#include "text/words.h"

namespace fluister::parakeet {
namespace {

constexpr std::size_t kMaxTokenBytes = 64;

// Each starts with a space, as a word does.
std::vector<std::string> split_hotwords(std::string_view text) {
  const char* separators = text.find_first_of(",;") == std::string_view::npos ? " " : ",;";
  std::vector<std::string> hotwords;
  while (!text.empty()) {
    const std::string_view hotword = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(std::min(hotword.size() + 1, text.size()));
    if (!trim(hotword).empty()) hotwords.emplace_back(1, ' ').append(trim(hotword));
  }
  return hotwords;
}

}  // namespace

HotwordTrie::HotwordTrie(std::string_view hotwords, const Vocabulary& vocabulary) {
  std::map<std::pair<int, char>, int> children;
  for (const std::string& text : split_hotwords(normalize_prompt(hotwords))) {
    std::vector path = {kRoot};
    std::vector is_reached = {true};
    for (std::size_t end = 1; end <= text.size(); ++end) {
      const auto [child, is_new] = children.emplace(std::pair(path.back(), text[end - 1]), nodes_.size());
      if (is_new) nodes_.emplace_back();
      path.push_back(child->second);
      is_reached.push_back(false);
      for (std::size_t begin = end - std::min(end, kMaxTokenBytes); begin < end; ++begin) {
        const std::optional<Token> token = vocabulary.find(std::string_view(text).substr(begin, end - begin));
        if (!token || !is_reached[begin]) continue;
        is_reached.back() = true;
        if (is_new) nodes_[path[begin]].edges.push_back({*token, path.back()});
      }
    }
    nodes_[path.back()].completed_length = character_count(text) - 1;
    if (!is_reached.back()) unspelled_.push_back(text.substr(1));
  }
}

}  // namespace fluister::parakeet
