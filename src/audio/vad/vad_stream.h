#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "audio/offset_filter.h"
#include "audio/vad/sound_detector.h"
#include "base/timing_sheet.h"
#include "fluister/audio.h"
#include "fluister/voice.h"

namespace fluister {

// Passes samples through with their DC offset removed, and records the speech probability of each mel frame.
class VadStream final : public AudioSource {
 public:
  enum class Detection {
    off,  // Every frame counts as speech.
    speech,
    speech_and_sound,  // Also marks sound that may be singing, as window_boundaries.h describes.
  };

  VadStream(AudioSource& source, Detection detection, TimingSheet& timings);

  std::size_t read(std::span<float> samples) override;
  bool ended() const { return ended_; }

  // The probabilities known so far, from `first_frame` on. `first_frame` must never decrease between calls. The result
  // is valid until the next call.
  std::span<const float> speech_from(std::int64_t first_frame);

 private:
  void detect();
  void raise_level(std::span<float> chunk);

  AudioSource& source_;
  TimingSheet& timings_;
  OffsetFilter offset_filter_;
  std::optional<VoiceDetector> detector_;
  std::optional<SoundDetector> sound_detector_;
  bool ended_ = false;
  std::int64_t samples_read_ = 0;
  std::int64_t chunks_done_ = 0;
  float recent_peak_ = 0;
  std::vector<float> pending_;
  std::int64_t first_frame_ = 0;
  std::vector<float> speech_;
};

}  // namespace fluister
