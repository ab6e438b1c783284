#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "audio/decoding/byte_stream.h"
#include "audio/decoding/damage_finder.h"
#include "audio/decoding/data_chunk.h"
#include "audio/decoding/ffmpeg.h"
#include "audio/decoding/timeline.h"
#include "fluister/audio.h"

namespace fluister {

// What a file lacks after the last sound that was decoded.
struct MissingEnd {
  double seconds = 0;
  bool is_open = false;  // The file is evidently cut, and more may be missing than `seconds`.
};

// Takes the packets of one sound track out of a container.
class Demuxer {
 public:
  // `track` is as in AudioOptions. Throws if there is no such one.
  Demuxer(const ByteSource& source, std::optional<int> track, const Cancellation* cancellation);

  const std::string& name() const { return bytes_.name(); }
  ByteStream& bytes() { return bytes_; }
  const AVStream& track() const { return *track_; }
  int track_number() const { return track_number_; }
  const std::vector<SoundTrack>& tracks() const { return tracks_; }

  std::optional<double> expected_seconds() const;
  // The length of the track or the file, if a header states it. A guess from the bit rate proves nothing.
  std::optional<double> stated_seconds() const;
  Timeline::Clock clock() const;
  bool is_frame_stream() const { return is_format("mp3") || is_format("aac") || is_format("ac3") || is_format("eac3"); }
  bool is_ogg() const { return is_format("ogg"); }

  // Returns false at the end. Steps over damage, but throws if the bytes themselves cannot be read.
  bool read(AVPacket& packet);
  // Whether FFmpeg reported an error or a corrupt packet since the last call.
  bool take_error();

  // As Timeline::DamageSearch. `sound` is the number of seconds decoded so far, which gives the bit rate.
  std::optional<double> find_damage(double gap, double sound);
  // Call it after the last packet. `reached` is the timestamp at which the decoded sound ends, if that is known.
  MissingEnd find_missing_end(std::optional<double> reached, double sound);

 private:
  bool is_format(std::string_view name) const { return fluister::is_format(*format_, name); }
  static int read_bytes(void* demuxer, std::uint8_t* bytes, int size) noexcept;
  static std::int64_t seek_bytes(void* demuxer, std::int64_t offset, int whence) noexcept;
  static int is_cancelled(void* demuxer) noexcept;

  void open_container(const ByteSource& source);
  int try_to_open(const ByteSource& source, int seekable);
  void take_over_wav_length();
  void probe_streams();
  void choose_track(std::optional<int> number);
  void discard_other_tracks();
  bool restart_at(std::int64_t position);
  int read_packet(AVPacket& packet);
  bool read_on_after_stated_size();
  bool go_back_in_asf(const AVPacket* next);
  void note_packet(const AVPacket& packet);
  bool has_placeholder_length() const;
  bool has_own_duration() const;
  MissingEnd compare_with_stated_length(double reached, std::int64_t unread_bytes) const;
  void throw_if_interrupted() const;

  ByteStream bytes_;
  const Cancellation* cancellation_;
  std::exception_ptr failure_;  // Of a callback, since exceptions cannot pass through FFmpeg.
  FfmpegPointer<AVIOContext> io_;
  FfmpegPointer<AVFormatContext> format_;
  std::optional<DataChunk> data_chunk_;  // If there is one, FFmpeg reads through it.
  std::optional<DamageFinder> damage_finder_;
  AVStream* track_ = nullptr;
  int track_number_ = 0;
  std::vector<SoundTrack> tracks_;

  std::int64_t data_start_ = 0;
  std::int64_t packets_end_ = 0;  // The position after the track's latest packet.
  bool reads_raw_samples_ = false;
  bool has_read_packet_ = false;
  bool has_error_ = false;
  bool gave_up_ = false;
  int asf_restarts_ = 0;
  // By the packets' own timestamps.
  std::optional<double> track_reached_;
  double file_reached_ = 0;
};

}  // namespace fluister
