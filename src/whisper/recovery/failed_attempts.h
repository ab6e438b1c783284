#pragma once

#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"

// Rules for attempts that fail openai/whisper's thresholds, or look wrong in another way.
namespace fluister {

// For an attempt that used frozen padding or merging. When those do harm, it shows as repetition, as a low probability,
// as no words at all, or as words after the end of the audio. `may_be_empty` says that no words are a normal result.
bool should_retry_without_approximations(const Attempt& attempt, bool may_be_empty, const RuleContext& context);

// Whether the temperature fallback keeps `earlier` in place of `latest`. openai/whisper always keeps the latest.
bool should_keep_earlier_attempt(const Attempt& earlier, const Attempt& latest, const RuleContext& context);

// Whether the final attempt at a request is too poor to prompt the next one with.
bool should_drop_prompt(const Attempt& attempt, const RuleContext& context);

}  // namespace fluister
