#include "text/words.h"

#include <algorithm>
#include <string>

#include "text/pattern.h"

namespace fluister {
namespace {

constexpr Pattern::Extent kWhole = Pattern::Extent::whole;

bool has_letters(std::string_view text) {
  static const Pattern pattern(R"(.*[\p{L}\p{M}\p{N}])");
  return pattern.matches(text);
}

std::string_view last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && is_continuation(text[start])) --start;
  return text.substr(start);
}

}  // namespace

int character_count(std::string_view text) {
  return static_cast<int>(std::ssize(text) - std::count_if(text.begin(), text.end(), is_continuation));
}

bool starts_word(std::string_view word, std::string_view next) {
  // French puts a space before these marks.
  static const Pattern closing(R"(\s*[.,!?:;…»]+)", kWhole);
  static const Pattern opening(R"([\p{Ps}\p{Pi}])");
  static const Pattern spaced(R"(\s)");
  // These include small kana, and the Thai and Lao vowels that are written after or before their consonant.
  static const Pattern follower(R"([\p{P}\p{M}\p{Lm}ぁぃぅぇぉっゃゅょァィゥェォッャュョะาำະາຳ])");
  static const Pattern leader(R"([\p{Ps}\p{Pi}เ-ไເ-ໄ\x{17d2}\x{1039}])");
  static const Pattern unspaced(
      R"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\x{3001}-\x{303f}\x{ff01}-\x{ff65}])");

  if (word.empty() || next.empty() || closing.matches(next)) return false;
  const std::string_view last = last_character(word);
  if (spaced.matches(next) || spaced.matches(last)) return word.find_first_not_of(' ') != std::string_view::npos;
  if (!has_letters(word) || leader.matches(last)) return false;
  return (unspaced.matches(last) || unspaced.matches(next)) && (opening.matches(next) || !follower.matches(next));
}

bool lacks_space_between(std::string_view text, std::string_view next) {
  return !text.empty() && !next.empty() && !text.ends_with(' ') && !starts_word(text, next);
}

std::vector<TimedText> join_into_words(std::span<const TimedText> pieces) {
  std::vector<TimedText> words;
  for (auto piece = pieces.begin(); piece != pieces.end();) {
    TimedText word = {.start = piece->start, .end = piece->end, .probability = piece->probability};
    int counted = 0;
    for (; piece != pieces.end() && !starts_word(word.text, piece->text); ++piece) {
      word.text += piece->text;
      if (!has_letters(piece->text)) continue;
      if (counted == 0) word.start = piece->start;
      word.end = piece->end;
      word.probability += (piece->probability - word.probability) / ++counted;
    }
    if (!word.text.empty()) words.push_back(std::move(word));
  }
  return words;
}

std::vector<std::string> split_into_words(std::string_view text) {
  std::vector<TimedText> characters;
  for (const char byte : text) {
    if (characters.empty() || !(is_continuation(byte) || characters.back().text.ends_with(' ')))
      characters.emplace_back();
    characters.back().text += byte;
  }
  std::vector<std::string> words;
  for (TimedText& word : join_into_words(characters)) words.push_back(std::move(word.text));
  return words;
}

bool is_right_to_left(std::string_view text) {
  static const Pattern pattern(R"(\P{L}*(?=\p{L})[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}])");
  return pattern.matches(text);
}

bool is_capitalized(std::string_view word) {
  static const Pattern pattern(R"([\p{P}\s]*\p{Lu})");
  return pattern.matches(word);
}

bool ends_sentence(std::string_view word) {
  static const Pattern pattern(R"(.*[.!?…。！？؟۔।॥։።။។][\p{Pe}\p{Pf}\p{Pi}"'\s]*)", kWhole);
  return pattern.matches(word);
}

bool ends_clause(std::string_view word) {
  static const Pattern pattern(R"(.*[,;:，、；：،؛—–][\p{Pe}\p{Pf}\p{Pi}"'\s]*)", kWhole);
  return pattern.matches(word);
}

bool may_be_abbreviation(std::string_view word) {
  static const Pattern pattern(R"(\W*(\p{Lu}\p{Ll}{0,2}\.|(\p{L}\.){2,}|\d{1,2}\.))", kWhole);
  return pattern.matches(word);
}

}  // namespace fluister
