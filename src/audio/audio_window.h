#pragma once

#include <cstdint>
#include <vector>

#include "audio/shared_features.h"

namespace fluister {

// A piece of a recording that a model takes at once: at most 30 s. A frame lasts 10 ms.
struct AudioWindow {
  std::int64_t first_frame = 0;  // From the start of the recording.
  SharedFeatures features;
  std::vector<float> speech;  // VAD's probability of speech in each frame. All 1 without VAD.

  int frames() const { return static_cast<int>(speech.size()); }
};

}  // namespace fluister
