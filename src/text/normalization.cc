#include "text/normalization.h"

#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/errors.h"
#include "text/pattern.h"
#include "text/trim.h"

namespace fluister {
namespace {

std::string compose(std::string_view text) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result, UTF8PROC_COMPOSE);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(result, &std::free);
  if (size < 0) fail(ErrorKind::invalid_argument, "Cannot read a prompt: {}", utf8proc_errmsg(size));
  return {result, result + size};
}

}  // namespace

std::string normalize_prompt(std::string_view text) {
  // The soft hyphen, the zero-width space, the word joiner and the byte order mark. The zero-width joiner and
  // non-joiner are part of the spelling in some scripts, so they stay.
  static const Pattern invisible(R"([\x{ad}\x{200b}\x{2060}\x{feff}]+)");
  static const Pattern blank(R"([\h\v]+)");
  static const Pattern visible(R"([^\h\v\x{ad}\x{200b}\x{2060}\x{feff}]+)");
  const std::string composed = compose(text);
  std::string result;
  for (std::string_view rest = composed; !rest.empty();) {
    if (const auto length = visible.match_length(rest)) {
      result += rest.substr(0, *length);
      rest.remove_prefix(*length);
    } else if (const auto spaces = blank.match_length(rest)) {
      if (!result.ends_with(' ')) result += ' ';
      rest.remove_prefix(*spaces);
    } else {
      rest.remove_prefix(invisible.match_length(rest).value_or(rest.size()));
    }
  }
  return std::string(trim(result));
}

std::string bare_word(std::string_view word) {
  std::u32string letters = utf8::utf8to32(word);
  const auto is_letter_or_number = [](char32_t character) {
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
  };
  letters.erase(std::find_if(letters.rbegin(), letters.rend(), is_letter_or_number).base(), letters.end());
  letters.erase(letters.begin(), std::ranges::find_if(letters, is_letter_or_number));
  for (char32_t& character : letters)
    character = static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(character)));
  return utf8::utf32to8(letters);
}

}  // namespace fluister
