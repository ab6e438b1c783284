#pragma once

#include <cstdint>
#include <vector>

#include "graph/run.h"

namespace fluister::gpu {

// What kernels read of a run besides its rows, laid out as in kernels/interface.h.
struct Control {
  void describe(const Run& run);

  std::vector<std::int32_t> words;
  int slots_at = 0;
  int taken_at = 0;
};

}  // namespace fluister::gpu
