#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "audio/feature_stream.h"
#include "fluister/audio.h"

namespace fluister {

inline constexpr int kSamplesPerFrame = 160;

constexpr double seconds_of_frames(std::int64_t frames) {
  return static_cast<double>(frames) / (double{kSampleRate} / kSamplesPerFrame);
}

inline std::int64_t frames_of_seconds(double seconds) { return std::llround(seconds / seconds_of_frames(1)); }

// Throws if a sample is NaN or absurdly large. `position` is the index of the first sample in the stream.
void expect_usable_samples(std::span<const float> samples, std::int64_t position);

enum class MelKind {
  whisper,
  // With pre-emphasis, a symmetric Hann window, an FFT of kNemoFftSize and a natural logarithm. It is not normalized.
  nemo,
};

inline constexpr int kNemoFftSize = 512;

// A log-mel spectrogram.
class MelStream final : public FeatureStream {
 public:
  MelStream(AudioSource& source, int mel_bins, MelKind kind = MelKind::whisper);
  ~MelStream() override;

  int values_per_frame() const override { return mel_bins_; }
  void fetch(std::int64_t first_frame, int frames) override;
  // Whisper's values are floored relative to this window's maximum. A window that the audio does not fill may hold
  // little but noise, so the maximum of the window before it counts too. Audio that fits one window then has
  // openai/whisper's floor throughout.
  int read_window(std::int64_t first_frame, std::span<float> window) override;
  std::int64_t samples_read() const override;

 private:
  struct State;
  int mel_bins_;
  MelKind kind_;
  std::unique_ptr<State> state_;
};

// [frames][mel_bins] of a whole clip, as one window without padding.
std::vector<float> mel_of(std::vector<float> samples, int mel_bins, MelKind kind = MelKind::whisper);

// The value that silence would have in a window with these frames.
float silence_beside(std::span<const float> mel);

}  // namespace fluister
