#pragma once

#include "backends/cpu/workers.h"
#include "fluister/timings.h"

namespace fluister::cpu {

// Measures peak arithmetic, with a matmul tile on data in the L1 cache, and peak bandwidth, with a pass over more
// memory than any cache holds.
Ceilings measure_ceilings(Workers& workers);

}  // namespace fluister::cpu
