#pragma once

#include <vector>

#include "backends/cpu/head_cache.h"

namespace fluister::cpu {

// Reduces one head's keys and values to fewer rows, by averaging neighbours with similar keys. Averaging groups of
// equal size would lose the few frames that get most of the attention.
class ThinnedHead {
 public:
  ThinnedHead(const HeadRows& rows, int most_rows);

  // The result is valid as long as this object lives.
  HeadRows rows();

 private:
  FrameSpans spans_;
  std::vector<float> numbers_;  // For each row its key, and then its value.
};

}  // namespace fluister::cpu
