#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "audio/mel_stream.h"
#include "engine/shared_mel.h"
#include "engine/speech_tap.h"
#include "engine/window_borders.h"
#include "fluister/transcribe_options.h"

namespace fluister {

// At most 30 s of a recording.
struct Excerpt {
  std::int64_t first_frame = 0;
  SharedMel mel;
  std::vector<float> speech;  // [frames]: probabilities.

  int frames() const { return static_cast<int>(speech.size()); }
};

// Cuts a stream into the excerpts that the model should hear.
class WindowReader {
 public:
  WindowReader(AudioSource& audio, int mel_bins, const TranscribeOptions& options, TimingSheet& timings);

  Borders borders() const { return borders_; }

  // Reads a second more, or gives the next excerpt. So a caller can soon stop.
  std::optional<Excerpt> poll();
  bool ended() const { return ended_; }

  // Makes the next excerpt start here, within the last one, instead of at its end.
  void resume_at(std::int64_t frame) { position_ = frame; }

  std::int64_t position() const { return position_; }
  std::int64_t skipped_frames() const { return skipped_frames_; }
  const std::vector<TimeRange>& skipped_spans() const { return skipped_spans_; }
  std::int64_t samples_read() const { return mel_.samples_read(); }

 private:
  struct Clip {
    std::int64_t begin;
    std::int64_t end;
  };

  void skip(int frames);
  Excerpt cut(std::span<const float> speech);

  TimingSheet& timings_;
  int mel_bins_;
  Borders borders_;
  Languages languages_;
  std::deque<Clip> clips_;  // Those that are not done.
  SpeechTap tap_;
  MelStream mel_;
  std::int64_t position_ = 0;
  std::int64_t skipped_frames_ = 0;
  std::vector<TimeRange> skipped_spans_;
  bool in_silence_ = false;
  bool ended_ = false;
};

}  // namespace fluister
