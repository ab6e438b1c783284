#include "speakers/filter_bank.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "fluister/audio.h"

namespace fluister::speakers {
namespace {

constexpr float kPreEmphasis = 0.97f;
constexpr double kLowestFrequency = 20;

double kaldi_mel(double hertz) { return 1127 * std::log(1 + hertz / 700); }

}  // namespace

FilterBank::FilterBank() : window_(kLength), filters_(kBins) {
  // Povey's window.
  for (int i = 0; i < kLength; ++i)
    window_[i] = static_cast<float>(std::pow(0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / (kLength - 1)), 0.85));
  const double lowest = kaldi_mel(kLowestFrequency);
  const double spacing = (kaldi_mel(kSampleRate / 2.0) - lowest) / (kBins + 1);
  for (int frequency = 0; frequency < kFftLength / 2; ++frequency) {
    const double position = (kaldi_mel(static_cast<double>(frequency) * kSampleRate / kFftLength) - lowest) / spacing;
    for (int bin = 0; bin < kBins; ++bin) {
      const double weight = 1 - std::abs(position - (bin + 1));
      if (weight <= 0) continue;
      if (filters_[bin].weights.empty()) filters_[bin].first = frequency;
      filters_[bin].weights.push_back(static_cast<float>(weight));
    }
  }
}

std::vector<float> FilterBank::features(std::span<const float> samples) {
  std::vector<float> result;
  for (; samples.size() >= kLength; samples = samples.subspan(kShift)) {
    const float mean = std::reduce(samples.begin(), samples.begin() + kLength) / kLength;
    std::array<float, kLength> frame;
    frame[0] = (1 - kPreEmphasis) * (samples[0] - mean);
    for (int i = 1; i < kLength; ++i) frame[i] = (samples[i] - mean) - kPreEmphasis * (samples[i - 1] - mean);
    std::array<float, kFftLength / 2 + 1> power;
    fft_.power_spectrum(frame.data(), window_, power.data());
    for (const auto& [first, weights] : filters_) {
      const float energy = std::inner_product(weights.begin(), weights.end(), power.begin() + first, 0.0f);
      result.push_back(std::log(std::max(energy, std::numeric_limits<float>::epsilon())));
    }
  }
  return result;
}

}  // namespace fluister::speakers
