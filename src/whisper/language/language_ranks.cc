#include "whisper/language/language_ranks.h"

#include <cmath>

#include "base/sorting.h"
#include "fluister/languages.h"
#include "whisper/search/logits.h"

namespace fluister {

LanguageProbabilities language_probabilities(std::span<const float> logits, const SpecialTokens& special) {
  logits = logits.subspan(special.first_language, special.language_count);
  const float normalizer = log_sum_exp(logits);
  LanguageProbabilities probabilities;
  for (const float logit : logits) probabilities.push_back(std::exp(logit - normalizer));
  return probabilities;
}

std::vector<LanguageProbability> rank_languages(const LanguageProbabilities& probabilities) {
  std::vector<LanguageProbability> ranks;
  for (const float probability : probabilities)
    ranks.push_back({std::string(language_code(static_cast<int>(ranks.size()))), probability});
  sort_stably(ranks, [](const LanguageProbability& one) { return -one.probability; });
  return ranks;
}

}  // namespace fluister
