#include "audio/mel_filters.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "fluister/audio.h"

namespace fluister {
namespace {

// Slaney's scale is linear up to the knee and logarithmic above it.
constexpr double kHertzPerMel = 200.0 / 3.0;
constexpr double kKneeHertz = 1000.0;
constexpr double kKneeMel = kKneeHertz / kHertzPerMel;

double logarithm_per_mel() { return std::log(6.4) / 27.0; }

double to_hertz(double mel) {
  return mel < kKneeMel ? mel * kHertzPerMel : kKneeHertz * std::exp((mel - kKneeMel) * logarithm_per_mel());
}

}  // namespace

std::vector<float> mel_filters(int mel_bins, int fft_size) {
  const int frequency_bins = fft_size / 2 + 1;
  if (mel_bins < 1 || mel_bins > frequency_bins) {
    fail(ErrorKind::invalid_argument, "There cannot be {} mel bins. Use 1 to {}; Whisper's models have 80 or 128.",
         mel_bins, frequency_bins);
  }
  const double highest_mel = kKneeMel + std::log(kSampleRate / 2.0 / kKneeHertz) / logarithm_per_mel();
  const double mel_step = highest_mel / (mel_bins + 1);

  std::vector<float> filters;
  filters.reserve(static_cast<std::size_t>(mel_bins) * frequency_bins);
  for (int filter = 0; filter < mel_bins; ++filter) {
    const double low = to_hertz(filter * mel_step);
    const double peak = to_hertz((filter + 1) * mel_step);
    const double high = to_hertz((filter + 2) * mel_step);
    for (int bin = 0; bin < frequency_bins; ++bin) {
      const double hertz = static_cast<double>(bin) * kSampleRate / fft_size;
      // librosa, which made Whisper's table, also rounds to float before it scales.
      const auto triangle =
          static_cast<float>(std::max(0.0, std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak))));
      filters.push_back(static_cast<float>(triangle * (2.0 / (high - low))));
    }
  }
  return filters;
}

}  // namespace fluister
