#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "audio/audio_window.h"
#include "audio/feature_stream.h"
#include "audio/vad/vad_stream.h"
#include "audio/window_boundaries.h"
#include "fluister/transcribe_options.h"

namespace fluister {

Boundaries boundaries_for(const TranscribeOptions& options);

// Cuts a recording into windows, and skips the long silences between them.
class WindowReader {
 public:
  using MakeFeatures = std::function<std::unique_ptr<FeatureStream>(AudioSource&)>;

  WindowReader(AudioSource& audio, const MakeFeatures& make_features, const TranscribeOptions& options,
               TimingSheet& timings);

  // Either reads one more second of audio or returns the next window, so that a caller can stop soon.
  std::optional<AudioWindow> poll();
  bool ended() const { return ended_; }
  // False if the last clip ended before the audio did.
  bool has_read_all_audio() const { return vad_.ended(); }

  // Makes the next window start at `frame`, inside the previous window, instead of at that window's end.
  void resume_at(std::int64_t frame) { position_ = frame; }

  std::int64_t position() const { return position_; }
  std::int64_t skipped_frames() const { return skipped_frames_; }
  const std::vector<TimeRange>& skipped_spans() const { return skipped_spans_; }
  std::int64_t samples_read() const { return features_->samples_read(); }

 private:
  struct Clip {
    std::int64_t begin;
    std::int64_t end;
  };

  void skip(int frames);
  AudioWindow cut(std::span<const float> speech);

  TimingSheet& timings_;
  Boundaries boundaries_;
  std::deque<Clip> clips_;  // The clips that have not been read to their end.
  VadStream vad_;
  std::unique_ptr<FeatureStream> features_;
  std::int64_t position_ = 0;
  std::int64_t skipped_frames_ = 0;
  std::vector<TimeRange> skipped_spans_;
  bool in_silence_ = false;
  bool ended_ = false;
};

}  // namespace fluister
