#pragma once

#include "backends/checks/op_trials.h"

// For a device that merges_rows(). The padding is thinned, of rows that lose nothing by it.
namespace fluister {

// Two merges, so that the second meets spans of unequal size.
Trial merge_trial(Device& device, int rows, int width);
// Those, and then attention among the rows.
Trial merged_attention_trial(Device& device, AttentionShape shape);

// These store keys that come in runs of equal ones.
Trial merged_cross_attention_trial(Device& device, AttentionShape shape);
Trial merged_scores_trial(Device& device, AttentionShape shape);

}  // namespace fluister
