#pragma once

#include <cstdint>
#include <optional>

#include "audio/decoding/demuxer.h"
#include "audio/decoding/ffmpeg.h"
#include "audio/decoding/frame_stream.h"
#include "audio/decoding/timeline.h"

namespace fluister {

// Turns the packets of a demuxer's track into frames, and keeps count of those that give none.
class TrackDecoder {
 public:
  // Throws if FFmpeg has no decoder for the track.
  explicit TrackDecoder(Demuxer& demuxer);

  int channels() const { return codec_->ch_layout.nb_channels; }

  // Decodes the next frame, stepping over damage. Returns false at the end.
  bool advance();
  const AVFrame& frame() const { return *frame_; }
  // What is known of that frame's time.
  const Timeline::Frame& timing() const { return timing_; }

  // Once advance() has returned false: whether an error came after the last frame, and what is missing after it.
  bool ended_with_error() const { return has_error_; }
  MissingEnd find_missing_end(const Timeline& timeline);

 private:
  bool receive_frame();
  int send_packet();
  void note_failure();
  bool make_amr_pause();
  void time_frame();
  double seconds_of(std::int64_t bytes) const;
  MissingEnd find_end_of_frame_stream(double reached);

  Demuxer& demuxer_;
  FfmpegPointer<AVCodecContext> codec_;
  FfmpegPointer<AVPacket> packet_{allocated(av_packet_alloc())};
  FfmpegPointer<AVFrame> frame_{allocated(av_frame_alloc())};
  std::optional<FrameStream> frame_stream_;
  Timeline::Frame timing_;
  bool draining_ = false;
  int first_rate_ = 0;
  bool has_timestamps_ = true;

  // Since the last frame.
  bool has_error_ = false;
  double failed_seconds_ = 0;
  int uncounted_bytes_ = 0;  // Of the latest packet, until it has given a frame or has failed.

  // These fade with time, and give the bit rate.
  double decoded_bytes_ = 0;
  double decoded_seconds_ = 0;
  double estimated_seconds_ = 0;  // The sum of the holes that were measured by the bit rate.
};

}  // namespace fluister
