#pragma once

#include <string>
#include <string_view>

namespace fluister {

// Gives text the form that a model would write it in: composed (NFC), without invisible characters that only affect
// layout, and with one plain space for each run of white space. Throws if `text` is not UTF-8.
std::string normalize_prompt(std::string_view text);

// A word without its case, and without the spaces and punctuation around it, for comparing words.
std::string bare_word(std::string_view word);

}  // namespace fluister
