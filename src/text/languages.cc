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

constexpr std::array<Language, 14> kAliases = {{
    {"ca", "valencian"},
    {"es", "castilian"},
    {"fa", "farsi"},
    {"ht", "haitian"},
    {"lb", "letzeburgesch"},
    {"my", "burmese"},
    {"nl", "flemish"},
    {"pa", "panjabi"},
    {"ps", "pushto"},
    {"ro", "moldavian"},
    {"ro", "moldovan"},
    {"si", "sinhalese"},
    {"tl", "filipino"},
    {"zh", "mandarin"},
}};

// Other codes for Whisper's languages, as " other=whisper's": those of ISO 639-2, which media files use, those of
// ISO 639-1 that Whisper spells differently or that were withdrawn, and the main members of macrolanguages.
constexpr std::string_view kOtherCodes =
    " afr=af alb=sq amh=am ara=ar arb=ar arm=hy asm=as aze=az bak=ba baq=eu bel=be ben=bn bod=bo bos=bs bre=br "
    "bul=bg bur=my cat=ca ces=cs chi=zh cmn=zh cym=cy cze=cs dan=da deu=de dut=nl ell=el eng=en est=et eus=eu "
    "fao=fo fas=fa fil=tl fin=fi fra=fr fre=fr geo=ka ger=de glg=gl gre=el guj=gu hat=ht hau=ha heb=he hin=hi "
    "hrv=hr hun=hu hye=hy ice=is in=id ind=id isl=is ita=it iw=he jav=jw ji=yi jpn=ja jv=jw kan=kn kat=ka kaz=kk "
    "khm=km kor=ko lat=la lav=lv lin=ln lit=lt ltz=lb mac=mk mal=ml mao=mi mar=mr may=ms mkd=mk mlg=mg mlt=mt "
    "mo=ro mon=mn mri=mi msa=ms mya=my nb=no nep=ne nld=nl nno=nn nob=no nor=no oci=oc pan=pa per=fa pes=fa "
    "pol=pl por=pt pus=ps ron=ro rum=ro rus=ru san=sa sin=si slk=sk slo=sk slv=sl sna=sn snd=sd som=so spa=es "
    "sqi=sq srp=sr sun=su swa=sw swe=sv swh=sw tam=ta tat=tt tel=te tgk=tg tgl=tl tha=th tib=bo tuk=tk tur=tr "
    "ukr=uk urd=ur uzb=uz vie=vi wel=cy yid=yi yor=yo zho=zh zsm=ms ";

// Reduces a BCP 47 tag or a POSIX locale in lower case, such as "zh-hant-tw" or "pt_br.utf-8", to its language. Returns
// any other text as it is.
std::string primary_subtag(const std::string& text) {
  std::string tag = text.substr(0, text.find_first_of(".@"));
  std::ranges::replace(tag, '_', '-');
  const std::size_t length = tag.find('-');
  if (length != 2 && length != 3) return text;
  for (std::size_t dash = length; dash < tag.size();) {
    const std::size_t next = std::min(tag.find('-', dash + 1), tag.size());
    const std::size_t size = next - dash - 1;
    if (size < 2 || size > 4) return text;  // Neither a region nor a script.
    dash = next;
  }
  return tag.starts_with("zh-yue") ? "yue" : tag.substr(0, length);
}

std::string whisper_code(const std::string& code) {
  const std::size_t entry = kOtherCodes.find(fmt::format(" {}=", code));
  if (code.size() > 3 || entry == std::string_view::npos) return code;
  return std::string(kOtherCodes.substr(entry + code.size() + 2, 2));
}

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
  std::string wanted = whisper_code(primary_subtag(ascii_lower_case(code_or_name)));
  for (const Language& alias : kAliases) {
    if (alias.name == wanted) wanted = alias.code;
  }
  for (int language = 0; language < kLanguageCount; ++language) {
    if (kLanguages[language].code == wanted || kLanguages[language].name == wanted) return language;
  }
  fail(ErrorKind::invalid_argument,
       "Unknown language '{}'. Use an English name such as dutch, a tag such as pt-BR, or one of the codes {}.",
       code_or_name, all_codes());
}

}  // namespace fluister
