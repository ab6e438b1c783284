#pragma once

#include <span>

#include "whisper/recovery/policy.h"
#include "whisper/search/timed_spans.h"

// Rules for text without timestamps. A model that was fine-tuned without them gives nonsense if it is forced to.
namespace fluister {

// `logits` are those for the first token of a search with timestamps, before any token is forbidden.
bool should_decode_without_timestamps(std::span<const float> logits, const RuleContext& context);

// Cuts aligned text into sentences. `token_frames` has the start of each token, and then their end.
//
// If the speech `continues` after the text, its last word may be cut off. That word is then left to the next request,
// and with it the whole last sentence if that begins in the second half of the audio.
WindowSpans split_at_sentences(std::span<const Token> tokens, std::span<const int> token_frames, bool continues,
                               const RuleContext& context);

}  // namespace fluister
