#pragma once

#include <memory>
#include <span>

struct kiss_fftr_state;

namespace fluister {

// The Fourier transform of real frames of one even size, up to kMaxSize. One thread at a time may use it.
class RealFft {
 public:
  static constexpr int kMaxSize = 512;

  explicit RealFft(int size);

  // Multiplies the first window.size() samples by `window`, pads them with zeros, and writes the squared magnitudes of
  // the size / 2 + 1 frequencies.
  void power_spectrum(const float* samples, std::span<const float> window, float* power);

 private:
  int size_;
  std::unique_ptr<kiss_fftr_state, void (*)(kiss_fftr_state*)> state_;
};

}  // namespace fluister
