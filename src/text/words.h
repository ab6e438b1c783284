#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "fluister/transcript.h"

// Words and sentences as readers see them. All text is valid UTF-8.
namespace fluister {

constexpr bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// In code points.
int character_count(std::string_view text);

// Whether `next` begins another word after `word`. In scripts without spaces it does wherever a line may break.
bool starts_word(std::string_view word, std::string_view next);

// Joins tokens or characters into words. Punctuation counts for neither their times nor their probability.
std::vector<TimedText> join_into_words(std::span<const TimedText> pieces);

// By punctuation alone, so a short abbreviation seems to end a sentence too.
bool ends_sentence(std::string_view word);
bool ends_clause(std::string_view word);
// Such as "Mr.", "J." and "e.g.".
bool may_be_abbreviation(std::string_view word);

}  // namespace fluister
