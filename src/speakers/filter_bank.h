#pragma once

#include <span>
#include <vector>

#include "audio/real_fft.h"

namespace fluister::speakers {

// Kaldi's log mel filter bank features, with its default options but 80 bins and no dither. CAM++ was trained on them.
class FilterBank {
 public:
  static constexpr int kBins = 80;
  static constexpr int kLength = 400;  // The samples in a frame.
  static constexpr int kShift = 160;

  FilterBank();

  // Returns [frames][kBins], for the frames that lie wholly within `samples`.
  std::vector<float> features(std::span<const float> samples);

 private:
  static constexpr int kFftLength = 512;

  struct Filter {
    int first = 0;
    std::vector<float> weights;
  };

  RealFft fft_{kFftLength};
  std::vector<float> window_;
  std::vector<Filter> filters_;
};

}  // namespace fluister::speakers
