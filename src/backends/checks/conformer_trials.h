#pragma once

#include <vector>

#include "backends/checks/trial.h"

// Trials for the ops of a Conformer. `groups` gives the number of rows of each group.
namespace fluister {

Trial subsample_trial(Device& device, Shape input, int channels);
Trial gated_convolution_trial(Device& device, const std::vector<int>& groups, int width, int taps);
Trial relative_attention_trial(Device& device, const std::vector<int>& groups, int heads, int head_size);

}  // namespace fluister
