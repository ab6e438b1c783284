#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fluister/audio.h"

namespace fluister {

inline constexpr int kSamplesPerFrame = 160;

constexpr double seconds_of_frames(std::int64_t frames) {
  return static_cast<double>(frames) / (double{kSampleRate} / kSamplesPerFrame);
}

inline std::int64_t frames_of_seconds(double seconds) { return std::llround(seconds / seconds_of_frames(1)); }

// Throws for a sample that is no number, or absurdly large. `position` is that of the first.
void expect_usable_samples(std::span<const float> samples, std::int64_t position);

// Cuts windows of log-mel frames from a stream, and holds little more than one window of its samples.
class MelStream {
 public:
  MelStream(AudioSource& source, int mel_bins);
  ~MelStream();

  // Fills `window`, [frames][mel_bins], from `first_frame` on, which never goes back between calls.
  // Returns how many frames the audio had for it; the rest are zero, as openai/whisper pads them.
  // Values are floored relative to this window's maximum. One that the audio does not fill may hold little but noise,
  // so it also counts that of the window before; audio that fits one window then has openai/whisper's floor throughout.
  int read_window(std::int64_t first_frame, std::span<float> window);

  // Takes the samples of these frames from the source already, and forgets those before them.
  void fetch(std::int64_t first_frame, int frames);

  // The length of the audio, once read_window() has returned less than a full window.
  std::int64_t samples_read() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// [frames][mel_bins] of a whole clip, as one window without padding.
std::vector<float> mel_of(std::vector<float> samples, int mel_bins);

// The value that silence would have in a window with these frames.
float silence_beside(std::span<const float> mel);

}  // namespace fluister
