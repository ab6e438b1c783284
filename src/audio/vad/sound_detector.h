#pragma once

#include <span>

namespace fluister {

// Finds sound that could be singing, which VAD mostly takes for music. It rules out only what is cheap to rule out:
// silence, a background that is much quieter than the rest of the recording, and steady noise. Only a speech model can
// tell singing from instruments.
class SoundDetector {
 public:
  // Takes the next chunk of a stream, of about 30 ms, and returns whether it is such sound.
  bool detect(std::span<const float> chunk);

 private:
  // These are in dB.
  float level_ = -100;     // Smoothed over about a quarter of a second.
  float peak_ = -100;      // The highest recent `level_`.
  float last_treble_ = 0;  // The level of the previous chunk's first difference.
  float fluctuation_ = 0;  // The mean change of that level between chunks, over about a second.
};

}  // namespace fluister
