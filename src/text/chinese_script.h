#pragma once

#include <optional>
#include <string>
#include <string_view>

// The two scripts of Chinese. Conversion goes by OpenCC's tables of single characters. All text is valid UTF-8.
namespace fluister {

enum class ChineseScript { simplified, traditional };

// The script that a language tag implies, such as zh-CN, zh-TW or zh-Hant. None if it names only a language.
std::optional<ChineseScript> script_of_tag(std::string_view tag);

// The script that most characters of `text` belong to. None if all of them fit both.
std::optional<ChineseScript> script_of_text(std::string_view text);

// Replaces the characters that `script` lacks. Some simplified characters stand for several traditional ones. Such a
// character stays if it is one of those itself, and otherwise becomes the most common.
std::string convert_to_script(std::string_view text, ChineseScript script);

}  // namespace fluister
