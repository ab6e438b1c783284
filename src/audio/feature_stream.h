#pragma once

#include <cstdint>
#include <span>

namespace fluister {

// Turns a stream of samples into a model's input features, at 100 frames a second. Each model family has its own.
// `first_frame` never goes back between calls, so a stream need hold little more than one window of samples.
class FeatureStream {
 public:
  virtual ~FeatureStream() = default;

  virtual int values_per_frame() const = 0;

  // Reads the samples of these frames from the source in advance, and forgets those before them.
  virtual void fetch(std::int64_t first_frame, int frames) = 0;

  // Fills `window`, [frames][values_per_frame], from `first_frame` on. Returns how many frames the audio had for it.
  // The remaining frames are zero.
  virtual int read_window(std::int64_t first_frame, std::span<float> window) = 0;

  // The length of the audio, once read_window() has returned less than a full window.
  virtual std::int64_t samples_read() const = 0;
};

}  // namespace fluister
