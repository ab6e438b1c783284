#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <optional>
#include <string>

#include "audio/byte_stream.h"
#include "audio/ffmpeg.h"

namespace fluister {

// Takes the packets of one sound track out of a container.
class Demuxer {
 public:
  // `track` is as in AudioOptions. Throws if there is no such one.
  Demuxer(const ByteSource& source, std::optional<int> track, const Cancellation* cancellation);

  const std::string& name() const { return bytes_.name(); }
  const AVStream& track() const { return *track_; }
  std::optional<double> expected_seconds() const;
  // The timestamp of the whole file's start, which a player shows as 0.
  double start_seconds() const;
  bool may_change_clocks() const;  // As a broadcast does between programmes.
  bool counts_samples() const;     // For its timestamps, as if all had the first rate.

  // Returns false at the end. Steps over damage, but throws if the bytes themselves cannot be read.
  bool read(AVPacket& packet);

  // Whether a part was unreadable so far, or the track ended before the container said that it would.
  bool damaged() const { return damaged_; }

 private:
  bool is_format(std::string_view short_name) const { return format_->iformat->name == short_name; }
  static int read_bytes(void* demuxer, std::uint8_t* bytes, int size) noexcept;
  static std::int64_t seek_bytes(void* demuxer, std::int64_t offset, int whence) noexcept;
  static int is_cancelled(void* demuxer) noexcept;

  void open_container(const ByteSource& source);
  void ignore_placeholder_length();
  AVStream* find_track(std::optional<int> number) const;
  void discard_other_tracks();
  void note_time(const AVPacket& packet);
  bool ended_early() const;
  void throw_if_interrupted() const;
  [[noreturn]] void fail_as_unreadable() const;

  ByteStream bytes_;
  const Cancellation* cancellation_;
  std::exception_ptr failure_;  // Of a callback, since exceptions cannot pass through FFmpeg.
  FfmpegPointer<AVIOContext> io_;
  FfmpegPointer<AVFormatContext> format_;
  AVStream* track_ = nullptr;
  bool open_ended_ = false;
  bool has_read_packet_ = false;
  bool damaged_ = false;
  std::optional<double> seconds_reached_;  // By the packets' own timestamps.
};

}  // namespace fluister
