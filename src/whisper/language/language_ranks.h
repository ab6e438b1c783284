#pragma once

#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// A probability for each language that the model knows, in the order of fluister/languages.h.
using LanguageProbabilities = std::vector<float>;

// `logits` are those after the start-of-transcript token.
LanguageProbabilities language_probabilities(std::span<const float> logits, const SpecialTokens& special);

// The most probable language first.
std::vector<LanguageProbability> rank_languages(const LanguageProbabilities& probabilities);

}  // namespace fluister
