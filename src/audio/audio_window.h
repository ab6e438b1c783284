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
  // Set if the window may end within a word. The recognizer then says where the next window starts.
  bool is_open_ended = false;

  int frames() const { return static_cast<int>(speech.size()); }

  SharedFeatures features_of(int begin, int count) const {
    const std::size_t width = features.values().size() / speech.size();
    return features.part(begin * width, count * width);
  }

  void close_at(int frame) {
    features = features_of(0, frame);
    speech.resize(frame);
    is_open_ended = false;
  }
};

}  // namespace fluister
