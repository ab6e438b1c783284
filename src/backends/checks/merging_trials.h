#pragma once

#include "backends/checks/op_trials.h"

// Trials for a device that supports merge_rows. Their padding is in a thinned cache. It consists of runs of equal rows,
// so that thinning loses nothing.
namespace fluister {

// Two merges in a row, so that the second one sees spans of different sizes.
Trial merge_trial(Device& device, int rows, int width);
// The same two merges, followed by self-attention over the merged rows.
Trial merged_attention_trial(Device& device, AttentionShape shape);

// These two store keys that come in runs of equal rows.
Trial merged_cross_attention_trial(Device& device, AttentionShape shape);
Trial merged_scores_trial(Device& device, AttentionShape shape);

}  // namespace fluister
