#pragma once

#include <cstdint>

#include "base/free_memory.h"

namespace fluister {

// The bytes that are left beside a model that needs `least`, under the tightest limit. Infinite if none is known.
// Throws if the model does not fit. Swap counts towards fitting it, but never towards what is left.
double spare_memory(double least, std::uint64_t max_memory, const FreeMemory& free);

}  // namespace fluister
