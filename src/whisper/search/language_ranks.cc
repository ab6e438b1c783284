#include "whisper/search/language_ranks.h"

#include <cmath>

#include "base/sorting.h"
#include "fluister/languages.h"
#include "whisper/search/logits.h"

namespace fluister {

std::vector<LanguageProbability> rank_languages(std::span<const float> logits, const SpecialTokens& special) {
  logits = logits.subspan(special.first_language, special.language_count);
  const float normalizer = log_sum_exp(logits);
  std::vector<LanguageProbability> ranks(logits.size());
  for (int language = 0; language < special.language_count; ++language) {
    ranks[language] = {std::string(language_code(language)), std::exp(logits[language] - normalizer)};
  }
  sort_stably(ranks, [](const LanguageProbability& one) { return -one.probability; });
  return ranks;
}

}  // namespace fluister
