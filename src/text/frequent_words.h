#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

// Identifies the language of a text by its frequent words and its letters, among 25 European languages.
//
// Each word is one vote, which is divided among the languages that have it among their frequent words. Any other word
// gives half a vote to the languages that have all of its letters outside a to z.
namespace fluister {

// The numbers of those languages, as in fluister/languages.h.
std::vector<int> languages_with_frequent_words();

struct TextLanguage {
  int language;
  double share;  // Of the votes for this language and the next best.
};

// None if the words leave it open. An `expected` language is kept unless they are clearly in another, and
// always if it is not among the 25.
std::optional<TextLanguage> identify_language(std::span<const std::string> bare_words, std::optional<int> expected);

}  // namespace fluister
