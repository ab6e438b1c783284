#pragma once

#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// Ranks the languages, most probable first. `logits` are those after the start-of-transcript token.
std::vector<LanguageProbability> rank_languages(std::span<const float> logits, const SpecialTokens& special);

}  // namespace fluister
