#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/transcript.h"

// Words and sentences as readers see them. All text is valid UTF-8.
namespace fluister {

constexpr bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// In code points.
int character_count(std::string_view text);

// Whether `next` begins a new word after `word`. In scripts without spaces, a word begins wherever a line may break.
bool starts_word(std::string_view word, std::string_view next);

// Whether a space must go between two segments' texts because neither has one there. A corrected segment may lack its
// leading space, but Chinese needs none.
bool lacks_space_between(std::string_view text, std::string_view next);

// Joins tokens or characters into words. Punctuation does not count towards a word's times or its probability.
std::vector<TimedText> join_into_words(std::span<const TimedText> pieces);

// Splits a text into words, each with the white space before it.
std::vector<std::string> split_into_words(std::string_view text);

// Whether the first letter of `text` is of a script that is written from right to left.
bool is_right_to_left(std::string_view text);

// These two look only at punctuation, so a short abbreviation also appears to end a sentence.
bool ends_sentence(std::string_view word);
bool ends_clause(std::string_view word);
// True for words such as "Mr.", "J." and "e.g.".
bool may_be_abbreviation(std::string_view word);
bool is_capitalized(std::string_view word);

}  // namespace fluister
