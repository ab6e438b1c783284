#include "text/frequent_words.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "fluister/languages.h"

namespace fluister {
namespace {

// The best language needs so many votes, and so many times the votes of the next best.
constexpr double kMinVotes = 1;
constexpr double kMinLead = 1.5;
// To replace the expected language, so many words must vote for it, with so many times the votes of that language.
constexpr int kMinWordsToSwitch = 3;
constexpr double kMinLeadToSwitch = 3;
constexpr double kVoteOfLetters = 0.5;

struct Profile {
  std::string_view code;
  std::string_view words;  // Each has a space before and after it.
  std::string_view letters;
};

constexpr auto kProfiles = std::to_array<Profile>({
    {"bg",
     " и в на не се да е че за от с по са това ще като но към който какво има много беше му си аз съм във "
     "със може или до ",
     "абвгдежзийклмнопрстуфхцчшщъьюя"},
    {"cs",
     " a v se na je že to s z o do i ve k ale jako pro za by jsem jsou jsme byl bylo který které také nebo "
     "když už jak co tak není může já ",
     "áčďéěíňóřšťúůýž"},
    {"da",
     " og i at det er en til på som med af for ikke der den har de et jeg var fra men vi kan så hvad også "
     "blev eller noget meget du hun han ",
     "æøåé"},
    {"de",
     " der die und in den von zu das mit sich des auf für ist im dem nicht ein eine als auch es an werden "
     "aus er hat dass sie nach wird bei ich wir war sind aber wie was du ",
     "äöüß"},
    {"el", " και το να η ο της με που την από για τα του δεν είναι σε ", "αβγδεζηθικλμνξοπρσςτυφχψωάέήίόύώϊϋ"},
    {"en",
     " the of and to a in is that it was for on with he she as you i at be this have from or by not but "
     "what are we they his her my your had were would there do so me yes yeah okay it's i'm don't that's "
     "no just like can been thank know could should how all who when which will about him them said our out if ",
     ""},
    {"es",
     " de la que el en y a los del se las por un para con no una su al lo como más pero sus es son muy está "
     "también qué yo hay fue este esta sí me ",
     "áéíóúñü"},
    {"et",
     " ja on ei et ta oli see ka kui mis aga oma ma ning või siis nii kes seda selle veel kas ole me nad "
     "mida väga ",
     "äöõüšž"},
    {"fi",
     " ja on ei että se hän oli mutta kun niin myös tai ovat kuin joka sen ole minä mitä jos vain nyt tämä "
     "olla kanssa sitä me ",
     "äö"},
    {"fr",
     " de la le et les des en un du une que est pour qui dans a à par plus pas au sur ne se ce il sont je "
     "vous nous avec mais elle c'est cette ou été aux on oui ",
     "àâçéèêëîïôùûœ"},
    {"hr",
     " i je u se na da za su od a s ne koji o iz to što kao ali će bi sam ili bio kako koja nije samo biti "
     "smo ovo ",
     "čćđšž"},
    {"hu",
     " a az és hogy nem is egy meg ez de volt van csak már mint vagy még el ha azt kell én nagyon amely "
     "most mert ",
     "áéíóöőúüű"},
    {"it",
     " di e il la che è a per in un del non i le una con si da della al sono ma come più anche gli lo dei "
     "nel alla questo ho ha io mi molto ",
     "àèéìòù"},
    {"lt", " ir kad yra į su iš tai kaip o ar bet buvo jis savo ne apie aš taip nuo dėl labai jo kai gali mes ",
     "ąčęėįšųūž"},
    {"lv", " un ir ka ar par no uz kas arī bet to lai vai nav tas es bija kā pēc viņš ļoti šo mēs tikai var ",
     "āčēģīķļņšūž"},
    {"mt", " u li ta ma fuq minn dan biex jew kien huwa din ukoll hemm għal jien kif mhux aktar imma kienet ", "ċġħżà"},
    {"nl",
     " de van het een en in is dat op te zijn voor met die niet aan er om ook als dan maar bij of uit door "
     "naar ik je hij ze we was heeft wordt wat dit nog werd ",
     "ëïé"},
    {"pl",
     " i w nie na się z do to że jest o jak a po co ale tak za od przez czy dla tego są jego być już tylko "
     "bardzo ja może ",
     "ąćęłńóśźż"},
    {"pt",
     " de a o que e do da em para é com não uma os no se na por mais as dos como mas foi ao ele das seu sua "
     "ou muito eu são também você está ",
     "áàâãçéêíóôõú"},
    {"ro",
     " și de în a la cu o pe să nu un că din este care pentru mai se ce sunt dar au fost ca sau eu foarte "
     "acest am ",
     "ăâîșțşţ"},
    {"ru",
     " и в не на я что он с как а то это по но из у за от так же вы мы она они был было для к все его "
     "только или если очень ",
     "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"},
    {"sk",
     " a v sa na je že to s z o do aj vo k ale ako pre za by som sú sme bol bolo ktorý ktoré alebo keď už "
     "čo tak nie môže ja ",
     "áäčďéíĺľňóôŕšťúýž"},
    {"sl", " in je v se na da za so ki z s ne pa to tudi bi po kot ali sem od bo kaj ni lahko še smo zelo bil ", "čšž"},
    {"sv",
     " och i att det som en på är av för med till den har de inte om ett han men var jag från vi så kan "
     "också eller vad mycket du hon ",
     "åäöé"},
    {"uk",
     " і в не на я що він з як а це по але у за від так ви ми вона вони був було для до та його тільки або "
     "якщо дуже є ",
     "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя"},
});

struct Tally {
  double votes = 0;
  int words = 0;
};
using Votes = std::array<Tally, kProfiles.size()>;

// Returns whether any language matched.
template <typename Matches>
bool divide_vote(double vote, const Matches& matches, Votes& votes) {
  const auto count = std::ranges::count_if(kProfiles, matches);
  for (std::size_t i = 0; i < votes.size() && count > 0; ++i) {
    if (!matches(kProfiles[i])) continue;
    votes[i].votes += vote / static_cast<double>(count);
    ++votes[i].words;
  }
  return count > 0;
}

Votes count_votes(std::span<const std::string> words) {
  Votes votes{};
  for (const std::string& word : words) {
    const std::string spaced = ' ' + word + ' ';
    const auto has_word = [&](const Profile& profile) { return profile.words.find(spaced) != std::string_view::npos; };
    if (divide_vote(1, has_word, votes)) continue;
    std::u32string letters = utf8::utf8to32(word);
    std::erase_if(letters, [](char32_t letter) { return letter < 0x80; });
    const auto has_letters = [&](const Profile& profile) {
      return letters.find_first_not_of(utf8::utf8to32(profile.letters)) == std::u32string::npos;
    };
    if (!letters.empty()) divide_vote(kVoteOfLetters, has_letters, votes);
  }
  return votes;
}

}  // namespace

std::vector<int> languages_with_frequent_words() {
  std::vector<int> languages(kProfiles.size());
  std::ranges::transform(kProfiles, languages.begin(), find_language, &Profile::code);
  return languages;
}

std::optional<TextLanguage> identify_language(std::span<const std::string> bare_words, std::optional<int> expected) {
  static const std::vector<int> languages = languages_with_frequent_words();
  Votes votes = count_votes(bare_words);
  const auto listed = std::ranges::find(languages, expected);
  if (expected && listed == languages.end()) return TextLanguage{*expected, 0};
  const double for_expected = expected ? votes[listed - languages.begin()].votes : 0;
  const auto index = std::ranges::max_element(votes, {}, &Tally::votes) - votes.begin();
  const auto [best, words] = std::exchange(votes[index], {});
  const double next = std::ranges::max(votes, {}, &Tally::votes).votes;
  const bool is_clear = best >= kMinVotes && best >= kMinLead * next;
  if (is_clear && (!expected || (words >= kMinWordsToSwitch && best >= kMinLeadToSwitch * for_expected)))
    return TextLanguage{languages[index], best / (best + next)};
  if (!expected) return std::nullopt;
  return TextLanguage{*expected, for_expected > 0 ? for_expected / (best + next) : 0};
}

}  // namespace fluister
