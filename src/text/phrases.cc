#include "text/phrases.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "text/pattern.h"
#include "text/words.h"

namespace fluister {
namespace embedded {
std::span<const std::uint8_t> budoux_ja();
std::span<const std::uint8_t> budoux_th();
std::span<const std::uint8_t> budoux_zh_hans();
std::span<const std::uint8_t> budoux_zh_hant();
}  // namespace embedded
namespace {

constexpr auto kPhraseLeaders = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"en",
     " a an the my your his her its our their about above across after against along among around as at before behind "
     "below "
     "between by during for from in inside into like near of off on onto over per since through to toward towards "
     "under until upon versus with "
     "within without and or but nor so because if although though unless whether while when where than that "},
    {"de",
     " der die das den dem des ein eine einen einem einer eines kein keine mein meine meinen meinem meiner dein deine "
     "seine "
     "seinen seinem seiner ihre ihren ihrem ihrer unser unsere am an auf aus bei beim bis durch für gegen im in ins "
     "mit nach ohne seit "
     "über um unter vom von vor wegen zu zum zur zwischen und oder aber sondern denn dass weil wenn ob als wie "},
    {"nl",
     " de het een geen mijn jouw uw haar onze ons hun aan achter bij door in met na naar om onder op over sinds te "
     "tegen tot "
     "tussen uit van voor zonder en of maar want dus dat omdat als dan terwijl "},
    {"fr",
     " le la les un une des du de mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs ce cet cette ces à "
     "au aux avec "
     "chez contre dans depuis en entre par pour sans sous sur vers et ou mais donc car ni que qui si quand comme "},
    {"es",
     " el la los las un una unos unas mi mis tu tus su sus nuestro nuestra a al con contra de del desde en entre hacia "
     "hasta "
     "para por sin sobre y e o u pero ni que porque si cuando como aunque "},
    {"pt",
     " o a os as um uma uns umas meu minha teu tua seu sua seus suas nosso nossa ao aos à às com contra de do da dos "
     "das desde em "
     "no na nos nas entre para por pelo pela sem sobre e ou mas nem que porque se quando como "},
    {"it",
     " il lo la i gli le un uno una mio mia tuo tua suo sua nostro nostra a al alla ai con da dal dalla di del della "
     "dei delle in "
     "nel nella per su sul sulla tra fra e ed o ma che perché se quando come "},
    {"pl",
     " w we z ze na do od po za o u przez przy dla bez pod nad przed i a oraz lub albo ale że bo czy gdy jeśli mój "
     "moja twój nasz "},
    {"ru",
     " в во на с со к ко по из от до за о об у для без под над при про через и а но или что чтобы если когда как мой "
     "моя твой наш ваш "},
});

// The languages that write an ordinal number with a full stop.
constexpr std::string_view kDottedOrdinals = " bs cs da de et fi fo hr hu is lb lv nn no pl sk sl sr tr ";

bool is_listed(std::string_view word, std::string_view list) {
  return list.find(' ' + std::string(word) + ' ') != std::string_view::npos;
}

// A linear classifier over the characters around a position. Each feature is a run of 1 to 3 of them.
class PhraseModel {
 public:
  explicit PhraseModel(std::span<const std::uint8_t> json)
      : weights_(nlohmann::json::parse(json.begin(), json.end()).get<Weights>()) {
    for (const auto& [feature, weights] : weights_) {
      for (const auto& [text, weight] : weights) threshold_ += weight / 2.0;
    }
  }

  // Above zero if a phrase starts at the character with this index.
  double score(const std::vector<std::string>& characters, int index) const {
    struct Feature {
      const char* name;
      int offset;
      int length;
    };
    constexpr auto kFeatures = std::to_array<Feature>({{"UW1", -3, 1},
                                                       {"UW2", -2, 1},
                                                       {"UW3", -1, 1},
                                                       {"UW4", 0, 1},
                                                       {"UW5", 1, 1},
                                                       {"UW6", 2, 1},
                                                       {"BW1", -2, 2},
                                                       {"BW2", -1, 2},
                                                       {"BW3", 0, 2},
                                                       {"TW1", -3, 3},
                                                       {"TW2", -2, 3},
                                                       {"TW3", -1, 3},
                                                       {"TW4", 0, 3}});
    double sum = -threshold_;
    for (const auto& [name, offset, length] : kFeatures) {
      const auto weights = weights_.find(name);
      if (weights == weights_.end() || index + offset < 0 || index + offset + length > std::ssize(characters)) continue;
      std::string text;
      for (int i = 0; i < length; ++i) text += characters[index + offset + i];
      if (const auto found = weights->second.find(text); found != weights->second.end()) sum += found->second;
    }
    return sum;
  }

 private:
  using Weights = std::map<std::string, std::map<std::string, int>>;
  Weights weights_;
  double threshold_ = 0;
};

template <auto Bytes>
const PhraseModel* phrase_model() {
  static const PhraseModel model(Bytes());
  return &model;
}

// Chinese gets both of its models, since only the characters show which script it is in.
std::vector<const PhraseModel*> phrase_models(std::string_view language) {
  if (language == "ja") return {phrase_model<embedded::budoux_ja>()};
  if (language == "th") return {phrase_model<embedded::budoux_th>()};
  if (language == "zh" || language == "yue")
    return {phrase_model<embedded::budoux_zh_hans>(), phrase_model<embedded::budoux_zh_hant>()};
  return {};
}

}  // namespace

bool may_end_sentence(std::string_view word, std::string_view next, std::string_view language) {
  static const Pattern leading(R"(\W*(?i:vs|cf|e\.g|i\.e|mr|mrs|dr|prof|bzw|ca|z\.b|d\.h|bijv|dhr|mevr|sra|mme)\.)",
                               Pattern::Extent::whole);
  static const Pattern ordinal(R"(\W*\d{1,3}\.)", Pattern::Extent::whole);
  static const Pattern small_letter(R"(\p{Ll}+(?!\p{L}))");
  if (!word.ends_with('.')) return true;
  return !leading.matches(word) && !small_letter.matches(next) &&
         !(ordinal.matches(word) && is_listed(language, kDottedOrdinals));
}

bool leads_phrase(std::string_view word, std::string_view language) {
  const auto leaders =
      std::ranges::find(kPhraseLeaders, language, &std::pair<std::string_view, std::string_view>::first);
  return leaders != kPhraseLeaders.end() && is_listed(ascii_lower_case(word), leaders->second);
}

std::vector<bool> find_phrase_starts(std::span<const std::string> words, std::string_view language) {
  const std::vector<const PhraseModel*> models = phrase_models(language);
  std::vector<std::string> characters;
  std::vector<int> firsts;
  for (const std::string& word : words) {
    firsts.push_back(static_cast<int>(characters.size()));
    for (const char byte : word) (is_continuation(byte) ? characters.back() : characters.emplace_back()) += byte;
  }
  std::vector<bool> starts;
  for (const int first : firsts) {
    double score = 0;
    for (const PhraseModel* model : models) score += model->score(characters, first);
    starts.push_back(score >= 0);
  }
  return starts;
}

}  // namespace fluister
