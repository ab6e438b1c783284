#pragma once

#include <cstdint>
#include <vector>

#include "graph/run.h"

namespace fluister::gpu {

// The contents of the control buffer, which tells kernels about a run's windows, masks, slots and taken rows.
// kernels/interface.h gives its layout.
struct Control {
  void describe(const Run& run);

  std::vector<std::int32_t> words;
  int slots_at = 0;
  int taken_at = 0;
};

}  // namespace fluister::gpu
