#pragma once

#include <string>
#include <string_view>

namespace fluister::hub {

// Returns the Hugging Face id for a short name or an id. Throws if `name` is neither.
std::string repository_id(std::string_view name);

bool is_repository_id(std::string_view text);

// Returns the short name for `id`, or an empty string if it has none.
std::string short_name(std::string_view id);

// Whether `name` is safe in a path or URL without escaping, and cannot point outside its folder.
bool is_plain_name(std::string_view name);

// Whether `text` is exactly `digits` lower-case hexadecimal digits.
bool is_hash(std::string_view text, std::size_t digits);

inline constexpr std::size_t kSha1Digits = 40;
inline constexpr std::size_t kSha256Digits = 64;

}  // namespace fluister::hub
