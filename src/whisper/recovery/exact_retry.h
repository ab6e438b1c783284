#pragma once

#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"

namespace fluister {

// For an attempt that used frozen padding or merging. When those do harm, it shows as repetition, as a low probability,
// as no words at all, or as words after the end of the audio. `may_be_empty` says that no words are a normal result.
bool should_retry_without_approximations(const Attempt& attempt, bool may_be_empty, const RuleContext& context);

}  // namespace fluister
