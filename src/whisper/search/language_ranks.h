#pragma once

#include <span>
#include <vector>

#include "fluister/transcript.h"

namespace fluister {

// From the logits that follow the start of a transcript. The most probable comes first.
std::vector<LanguageProbability> rank_languages(std::span<const float> logits, const SpecialTokens& special);

}  // namespace fluister
