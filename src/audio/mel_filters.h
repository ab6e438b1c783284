#pragma once

#include <vector>

namespace fluister {

// Whisper's. It is also the number of samples in a frame of any model.
inline constexpr int kFftSize = 400;
inline constexpr int kFrequencyBins = kFftSize / 2 + 1;

// A filter bank, [mel_bins][fft_size / 2 + 1]: triangles of equal area, evenly spaced on Slaney's mel scale.
std::vector<float> mel_filters(int mel_bins, int fft_size = kFftSize);

}  // namespace fluister
