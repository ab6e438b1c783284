#include "parakeet/fillers.h"

#include <cctype>
#include <utility>

#include "text/pattern.h"
#include "text/words.h"

namespace fluister::parakeet {
namespace {

bool is_filler(std::span<const Word> from) {
  // In capitals, it is an abbreviation.
  static const Pattern filler(R"( [Uu](h|m|hm|mm)[,.?!…]*)", Pattern::Extent::whole);
  static const Pattern rest_of_interjection(R"( (huh|oh)\b)");
  return filler.matches(from.front().timed.text) &&
         (from.size() == 1 || !rest_of_interjection.matches(from[1].timed.text));
}

void drop_final_comma(Word& word) {
  if (word.pieces.size() < 2 || word.pieces.back().text != ",") return;
  word.timed.text.pop_back();
  word.pieces.pop_back();
  word.tokens.pop_back();
}

void move_final_mark(const Word& from, Word& to) {
  const TimedText& mark = from.pieces.back();
  if (from.pieces.size() < 2 || !std::ispunct(static_cast<unsigned char>(mark.text.front()))) return;
  drop_final_comma(to);
  to.timed.text += mark.text;
  to.pieces.push_back({mark.text, to.timed.end, to.timed.end, mark.probability});
  to.tokens.push_back(from.tokens.back());
}

void capitalize(Word& word) {
  const auto change = [](std::string& text) {
    const std::size_t first = text.find_first_not_of(' ');
    if (first != std::string::npos && text[first] >= 'a' && text[first] <= 'z') text[first] -= 'a' - 'A';
    return first != std::string::npos;
  };
  change(word.timed.text);
  for (TimedText& piece : word.pieces) {
    if (change(piece.text)) return;
  }
}

}  // namespace

void remove_fillers(Words& words) {
  Words kept;
  bool needs_capital = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    Word& word = words[i];
    if (!is_filler(std::span(words).subspan(i))) {
      if (std::exchange(needs_capital, false)) capitalize(word);
      kept.push_back(std::move(word));
    } else if (kept.empty() || ends_sentence(kept.back().timed.text)) {
      needs_capital = needs_capital || word.timed.text[1] == 'U';
    } else if (ends_sentence(word.timed.text)) {
      move_final_mark(word, kept.back());
    } else if (word.timed.text.ends_with(',') && kept.size() > 1 && !ends_sentence(kept.end()[-2].timed.text)) {
      // Both commas were there for the filler, unless the first follows an opening word such as "Well".
      drop_final_comma(kept.back());
    }
  }
  words = std::move(kept);
}

}  // namespace fluister::parakeet
