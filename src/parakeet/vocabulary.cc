#include "parakeet/vocabulary.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "fluister/languages.h"
#include "text/frequent_words.h"
#include "text/pattern.h"
#include "text/trim.h"
#include "text/words.h"

namespace fluister::parakeet {
namespace {

constexpr std::string_view kSpaceMark = "▁";

std::string text_of_piece(std::string piece) {
  if (piece.starts_with("<0x") && piece.size() == 6)
    fail(ErrorKind::bad_model, "This Parakeet model has tokens for single bytes, which fluister does not support.");
  if (piece.size() > 2 && piece.front() == '<' && piece.back() == '>') return {};
  for (std::size_t mark = 0; (mark = piece.find(kSpaceMark, mark)) != std::string::npos;)
    piece.replace(mark, kSpaceMark.size(), 1, ' ');
  return piece;
}

// An English vocabulary has a few foreign letters as tokens of their own, but none inside longer tokens.
bool suits_only_english(std::string_view text) {
  return character_count(trim(text)) <= 1 || character_count(text) == std::ssize(text);
}

std::string_view script_of(std::string_view code) {
  if (code == "bg" || code == "ru" || code == "uk") return "Cyrillic";
  return code == "el" ? "Greek" : "Latin";
}

}  // namespace

Vocabulary::Vocabulary(std::span<const std::string> pieces) {
  for (const std::string& piece : pieces) {
    const auto token = static_cast<Token>(texts_.size());
    if (!texts_.emplace_back(text_of_piece(piece)).empty()) tokens_.emplace(texts_.back(), token);
  }
  if (std::ranges::count(pieces, "<|predict_lang|>") > 0) {
    languages_ = languages_with_frequent_words();
  } else if (std::ranges::all_of(texts_, suits_only_english)) {
    languages_ = {find_language("en")};
  } else {
    languages_.resize(kLanguageCount);
    std::iota(languages_.begin(), languages_.end(), 0);
  }
}

std::string_view Vocabulary::text(Token token) const {
  return token >= 0 && token < std::ssize(texts_) ? std::string_view(texts_[token]) : std::string_view();
}

std::optional<Token> Vocabulary::find(std::string_view text) const {
  const auto found = tokens_.find(text);
  return found == tokens_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Token> Vocabulary::foreign_to(int language) const {
  if (std::ranges::count(languages_with_frequent_words(), language) == 0) return {};
  const Pattern has_foreign_letter(
      fmt::format(R"(.*[^\P{{L}}\p{{{}}}\p{{Common}}])", script_of(language_code(language))));
  std::vector<Token> foreign;
  for (Token token = 0; token < std::ssize(texts_); ++token) {
    if (texts_[token].empty() || has_foreign_letter.matches(texts_[token])) foreign.push_back(token);
  }
  return foreign;
}

}  // namespace fluister::parakeet
