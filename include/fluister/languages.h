#pragma once

#include <string_view>

#include "fluister/export.h"

namespace fluister {

// Languages are numbered in the order of their tokens. Models before large-v3 lack the last one, Cantonese.
inline constexpr int kLanguageCount = 100;

FLUISTER_API std::string_view language_code(int language);
FLUISTER_API std::string_view language_name(int language);

// Returns the number of the language with this ISO 639 code, tag (such as pt-BR) or English name, ignoring case. Throws
// if there is none.
FLUISTER_API int find_language(std::string_view code_or_name);

}  // namespace fluister
