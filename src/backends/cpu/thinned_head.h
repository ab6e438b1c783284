#pragma once

#include <vector>

#include "backends/cpu/head_cache.h"

namespace fluister::cpu {

// One head's keys and values in fewer rows. Neighbours with alike keys become one; evenly sized groups would lose the
// few frames that take most of the attention.
class ThinnedHead {
 public:
  ThinnedHead(const HeadRows& rows, int most_rows);

  // They last as long as this.
  HeadRows rows();

 private:
  FrameSpans spans_;
  std::vector<float> numbers_;  // For each row its key, and then its value.
};

}  // namespace fluister::cpu
