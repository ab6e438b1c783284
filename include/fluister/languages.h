#pragma once

#include <string_view>

#include "fluister/export.h"

namespace fluister {

// Languages are numbered in the order of their tokens. Models before large-v3 lack the last one, Cantonese.
inline constexpr int kLanguageCount = 100;

FLUISTER_API std::string_view language_code(int language);
FLUISTER_API std::string_view language_name(int language);

// The number of an ISO 639 code, a tag such as pt-BR or an English name, in either case. Throws if there is none.
FLUISTER_API int find_language(std::string_view code_or_name);

}  // namespace fluister
