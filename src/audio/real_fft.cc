#include "audio/real_fft.h"

#include <kiss_fftr.h>

#include <array>
#include <cstdlib>

#include "base/errors.h"

namespace fluister {

RealFft::RealFft(int size)
    : size_(size),
      state_(kiss_fftr_alloc(size, 0, nullptr, nullptr), [](kiss_fftr_state* fft) { kiss_fftr_free(fft); }) {
  if (!state_) fail(ErrorKind::out_of_memory, "There is not enough memory for a Fourier transform.");
}

void RealFft::power_spectrum(const float* samples, std::span<const float> window, float* power) {
  std::array<float, kMaxSize> tapered{};
  for (std::size_t i = 0; i < window.size(); ++i) tapered[i] = samples[i] * window[i];
  std::array<kiss_fft_cpx, kMaxSize / 2 + 1> bins;
  kiss_fftr(state_.get(), tapered.data(), bins.data());
  for (int i = 0; i <= size_ / 2; ++i) power[i] = bins[i].r * bins[i].r + bins[i].i * bins[i].i;
}

}  // namespace fluister
