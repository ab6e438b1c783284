#include "audio/vad/sound_detector.h"

#include <algorithm>
#include <cmath>

namespace fluister {
namespace {

// These are in dB.
constexpr float kMinLevel = -55;
constexpr float kMaxDepthBelowPeak = 18;
constexpr float kPeakDecayPerChunk = 0.004f;  // 7.5 dB a minute.
// Steady noise fluctuates by 0.3, and dense music by 0.6 or more.
constexpr float kMinFluctuation = 0.5f;
// This keeps one click or onset from making the noise after it look like music.
constexpr float kMaxCountedChange = 3;

constexpr float kLevelSmoothing = 0.125f;
constexpr float kFluctuationSmoothing = 0.04f;

float decibels(float power) { return 10 * std::log10(power + 1e-10f); }

}  // namespace

bool SoundDetector::detect(std::span<const float> chunk) {
  float energy = 0;
  float treble_energy = 0;  // Low frequencies have too few cycles in a chunk for a steady level.
  float previous = chunk.front();
  for (const float sample : chunk) {
    energy += sample * sample;
    treble_energy += (sample - previous) * (sample - previous);
    previous = sample;
  }
  const auto count = static_cast<float>(chunk.size());
  const float level = decibels(energy / count);
  const float treble = decibels(treble_energy / count);
  level_ += kLevelSmoothing * (level - level_);
  peak_ = std::max(peak_ - kPeakDecayPerChunk, level_);
  fluctuation_ += kFluctuationSmoothing * (std::min(std::abs(treble - last_treble_), kMaxCountedChange) - fluctuation_);
  last_treble_ = treble;
  return std::max(level, level_) >= std::max(kMinLevel, peak_ - kMaxDepthBelowPeak) && fluctuation_ >= kMinFluctuation;
}

}  // namespace fluister
