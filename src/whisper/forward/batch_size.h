#pragma once

#include <cstdint>

#include "base/free_memory.h"
#include "whisper/forward/model_costs.h"

namespace fluister {

inline constexpr int kMaxBatchSize = 16;

// A batch slot holds a search of this many hypotheses. A wider search takes several slots.
inline constexpr int kHypothesesPerBatchSlot = 5;

// Chooses how many windows share a decoder step. Throws if not even one fits in memory. A `max_memory` of 0 means no
// limit.
int choose_batch_size(const ModelCosts& costs, int threads, std::uint64_t max_memory, const FreeMemory& free);

}  // namespace fluister
