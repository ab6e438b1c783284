#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "audio/decoding/byte_stream.h"
#include "audio/decoding/ffmpeg.h"

namespace fluister {

// Tells a gap that damage left in a track's timestamps from one that was recorded so.
//
// Most of FFmpeg's demuxers step over damage and say so only in their log. The evidence that is left differs by format:
//  - Matroska, FLV and ASF store packets back to back with little between them, so bytes that no packet accounts for
//  were
//    skipped. This needs the packets of all tracks. ASF also has packets of one size with the same start.
//  - Ogg has checksums and page numbers, and MPEG-TS has sync bytes and continuity counters. Those of the last few
//    packets are read again, but only when a gap is found.
//  - FLAC numbers its frames and cannot store a gap, so every gap is damage.
class DamageFinder {
 public:
  // What the bytes after the track's last packet show.
  struct Ending {
    std::int64_t missing_bytes = 0;          // By which the file is shorter than its header says.
    std::int64_t unread_bytes = 0;           // Those that should have held packets.
    bool is_cut = false;                     // The file stops in the middle of a page, a block or a packet.
    bool is_complete = false;                // Nothing is missing, whatever length the header states.
    std::optional<std::int64_t> stated_end;  // The timestamp that the track should have reached.
  };

  // Call it when the header has just been read.
  DamageFinder(const AVFormatContext& format, ByteStream& bytes);

  bool needs_all_tracks() const {
    return container_ == Container::matroska || container_ == Container::asf || container_ == Container::flv;
  }
  void note_packet(const AVPacket& packet, bool is_of_track);

  // The number of bytes that were skipped just before the track's latest packets, or none if there is no sign of
  // damage. It is 0 if bytes are missing from the file. `expected_bytes` is what the gap's sound would have taken.
  std::optional<std::int64_t> find_damage(double expected_bytes);
  // Call it after the last packet.
  Ending find_ending();

  // The position of an intact ASF packet that FFmpeg stepped over on its way to `next`, a packet that has not been
  // noted yet, or else on its way to the end of the file. No position is returned twice.
  std::optional<std::int64_t> find_unread_asf_packet(const AVPacket* next);

  // The number of bytes from the first packet to the track's latest one.
  std::int64_t bytes_so_far() const { return recent_.back().position - data_start_; }

 private:
  enum class Container { other, asf, flac, flv, fragmented_mp4, matroska, ogg, transport_stream };
  // A position at which packets of the track were found. Many share an Ogg page, a Matroska block or an ASF packet.
  struct Place {
    std::int64_t position = 0;
    std::int64_t skipped_before = 0;  // Since the previous place.
  };

  void account_for(const AVPacket& packet);
  bool starts_asf_packet(std::int64_t position);
  bool lacks_asf_packet(std::int64_t begin, std::int64_t end);
  std::int64_t count_missing_bytes();
  std::int64_t transport_stride() const;
  bool is_transport_stream_cut();
  std::optional<std::int64_t> find_broken_transport_packets(std::int64_t begin, std::int64_t end);
  bool ends_as_matroska_should();
  Ending find_ogg_ending();
  std::int64_t count_unread_bytes();

  const AVFormatContext& format_;
  ByteStream& bytes_;
  Container container_ = Container::other;
  std::int64_t data_start_;
  // A gap can show a packet or two after the damage, because demuxers and parsers carry timestamps forward.
  std::array<Place, 4> recent_;
  int places_ = 0;  // Counted only until `recent_` is full.
  std::int64_t accounted_end_;
  std::int64_t skipped_ = 0;  // Since the latest place.
  int largest_packet_ = 0;
  bool has_corrupt_end_ = false;  // Whether FFmpeg marked a packet from the latest place as corrupt.
  bool has_asf_grid_ = false;
  std::int64_t searched_end_ = 0;  // For an unread ASF packet.
};

}  // namespace fluister
