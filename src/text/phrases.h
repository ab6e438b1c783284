#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Where a reader expects text to break. Words have no white space around them, and `language` is a language code.
namespace fluister {

// Whether the full stop of `word` may end a sentence, given the word after it. It does not after "vs.", after an
// ordinal number in a language that writes one so, or before a small letter.
bool may_end_sentence(std::string_view word, std::string_view next, std::string_view language);

// Whether `word` is an article, a possessive, a preposition or a conjunction, which belongs to the words after it.
// Known for English, German, Dutch, French, Spanish, Portuguese, Italian, Polish and Russian.
bool leads_phrase(std::string_view word, std::string_view language);

// For each of `words`, which follow each other without spaces, whether a phrase starts there. It uses BudouX's models
// of Chinese, Japanese and Thai. In any other language every word starts one.
std::vector<bool> find_phrase_starts(std::span<const std::string> words, std::string_view language);

}  // namespace fluister
