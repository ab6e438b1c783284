#pragma once

#include "audio/ffmpeg.h"

namespace fluister {

// Notices a stereo pair of which one channel is the other's negative, as a wrongly wired microphone gives.
class StereoWatch {
 public:
  void listen(const AVFrame& frame);

  // Whether mixing would lose the sound of the last second or so.
  bool cancels() const { return cancels_; }

 private:
  // Energies that fade with time.
  double sum_ = 0;
  double difference_ = 0;
  bool cancels_ = false;
};

}  // namespace fluister
