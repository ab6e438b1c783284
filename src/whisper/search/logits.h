#pragma once

#include <limits>
#include <span>
#include <vector>

#include "fluister/transcript.h"

// Functions over one row of logits. Each beam has 52,000 logits at each step, so the loops are written to vectorize.
namespace fluister {

inline constexpr float kForbidden = -std::numeric_limits<float>::infinity();

float largest_logit(std::span<const float> logits);

// The logarithm of the softmax's denominator; kForbidden if every token is. Throws if a logit is not a number.
float log_sum_exp(std::span<const float> logits);

// Turns finite logits into probabilities.
void softmax(std::span<float> logits);

// Finds the `count` most probable tokens that are not forbidden, best first. Ties go to the lowest id.
void best_tokens(std::span<const float> logits, int count, std::vector<Token>& best);

// The token at `quantile`, in [0, 1), of the distribution softmax(logits / temperature).
Token token_at_quantile(std::span<const float> logits, double temperature, double quantile);

}  // namespace fluister
