#include "fluister/languages.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>

#include "base/ascii.h"
#include "base/errors.h"

namespace fluister {
namespace {

struct Language {
  std::string_view code;
  std::string_view name;
};

constexpr std::array<Language, kLanguageCount> kLanguages = {{
    {"en", "english"},        {"zh", "chinese"},       {"de", "german"},    {"es", "spanish"},    {"ru", "russian"},
    {"ko", "korean"},         {"fr", "french"},        {"ja", "japanese"},  {"pt", "portuguese"}, {"tr", "turkish"},
    {"pl", "polish"},         {"ca", "catalan"},       {"nl", "dutch"},     {"ar", "arabic"},     {"sv", "swedish"},
    {"it", "italian"},        {"id", "indonesian"},    {"hi", "hindi"},     {"fi", "finnish"},    {"vi", "vietnamese"},
    {"he", "hebrew"},         {"uk", "ukrainian"},     {"el", "greek"},     {"ms", "malay"},      {"cs", "czech"},
    {"ro", "romanian"},       {"da", "danish"},        {"hu", "hungarian"}, {"ta", "tamil"},      {"no", "norwegian"},
    {"th", "thai"},           {"ur", "urdu"},          {"hr", "croatian"},  {"bg", "bulgarian"},  {"lt", "lithuanian"},
    {"la", "latin"},          {"mi", "maori"},         {"ml", "malayalam"}, {"cy", "welsh"},      {"sk", "slovak"},
    {"te", "telugu"},         {"fa", "persian"},       {"lv", "latvian"},   {"bn", "bengali"},    {"sr", "serbian"},
    {"az", "azerbaijani"},    {"sl", "slovenian"},     {"kn", "kannada"},   {"et", "estonian"},   {"mk", "macedonian"},
    {"br", "breton"},         {"eu", "basque"},        {"is", "icelandic"}, {"hy", "armenian"},   {"ne", "nepali"},
    {"mn", "mongolian"},      {"bs", "bosnian"},       {"kk", "kazakh"},    {"sq", "albanian"},   {"sw", "swahili"},
    {"gl", "galician"},       {"mr", "marathi"},       {"pa", "punjabi"},   {"si", "sinhala"},    {"km", "khmer"},
    {"sn", "shona"},          {"yo", "yoruba"},        {"so", "somali"},    {"af", "afrikaans"},  {"oc", "occitan"},
    {"ka", "georgian"},       {"be", "belarusian"},    {"tg", "tajik"},     {"sd", "sindhi"},     {"gu", "gujarati"},
    {"am", "amharic"},        {"yi", "yiddish"},       {"lo", "lao"},       {"uz", "uzbek"},      {"fo", "faroese"},
    {"ht", "haitian creole"}, {"ps", "pashto"},        {"tk", "turkmen"},   {"nn", "nynorsk"},    {"mt", "maltese"},
    {"sa", "sanskrit"},       {"lb", "luxembourgish"}, {"my", "myanmar"},   {"bo", "tibetan"},    {"tl", "tagalog"},
    {"mg", "malagasy"},       {"as", "assamese"},      {"tt", "tatar"},     {"haw", "hawaiian"},  {"ln", "lingala"},
    {"ha", "hausa"},          {"ba", "bashkir"},       {"jw", "javanese"},  {"su", "sundanese"},  {"yue", "cantonese"},
}};

constexpr std::array<Language, 12> kAliases = {{
    {"ca", "valencian"},
    {"es", "castilian"},
    {"ht", "haitian"},
    {"lb", "letzeburgesch"},
    {"my", "burmese"},
    {"nl", "flemish"},
    {"pa", "panjabi"},
    {"ps", "pushto"},
    {"ro", "moldavian"},
    {"ro", "moldovan"},
    {"si", "sinhalese"},
    {"zh", "mandarin"},
}};

const Language& language_at(int language) {
  if (language < 0 || language >= kLanguageCount) {
    fail(ErrorKind::invalid_argument, "There is no language number {}. Use 0 to {}.", language, kLanguageCount - 1);
  }
  return kLanguages[language];
}

std::string all_codes() {
  std::array<std::string_view, kLanguageCount> codes;
  std::transform(kLanguages.begin(), kLanguages.end(), codes.begin(), [](const Language& each) { return each.code; });
  std::sort(codes.begin(), codes.end());
  return fmt::format("{}", fmt::join(codes, " "));
}

}  // namespace

std::string_view language_code(int language) { return language_at(language).code; }

std::string_view language_name(int language) { return language_at(language).name; }

int find_language(std::string_view code_or_name) {
  std::string wanted = ascii_lower_case(code_or_name);
  for (const Language& alias : kAliases) {
    if (alias.name == wanted) wanted = alias.code;
  }
  for (int language = 0; language < kLanguageCount; ++language) {
    if (kLanguages[language].code == wanted || kLanguages[language].name == wanted) return language;
  }
  fail(ErrorKind::invalid_argument,
       "Unknown language '{}'. Use an English name, such as dutch, or one of the codes {}.", code_or_name, all_codes());
}

}  // namespace fluister
