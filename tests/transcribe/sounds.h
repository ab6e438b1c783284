#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "transcribe/tiny_model.h"

// Sound without speech.
namespace fluister {

// By Voss's method: each octave is renewed half as often as the one above.
inline Samples pink_noise(int seconds) {
  std::minstd_rand random;
  std::array<float, 10> octaves{};
  Samples samples = silence(seconds);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    octaves[std::countr_zero(i | 512)] = static_cast<float>(random() % 2001) / 40000 - 0.025f;
    for (const float octave : octaves) samples[i] += octave;
  }
  return samples;
}

// Plucked notes, whose first VAD takes for possible speech.
inline Samples tones(int seconds) {
  Samples samples = silence(seconds);
  for (int i = 0; i < std::ssize(samples); ++i) {
    const double time = static_cast<double>(i % 8000) / kSampleRate;
    const int pitch = 110 + i / 8000 * 37 % 110;
    const double phase = 2 * std::numbers::pi * pitch * time + std::sin(30 * time);
    for (int overtone = 1; overtone < 6; ++overtone)
      samples[i] += static_cast<float>(0.1 * std::sin(overtone * phase) / overtone * std::exp(-3 * time));
  }
  return samples;
}

}  // namespace fluister
