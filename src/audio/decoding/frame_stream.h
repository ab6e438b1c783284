#pragma once

#include <cstdint>
#include <optional>

#include "audio/decoding/byte_stream.h"
#include "audio/decoding/ffmpeg.h"

namespace fluister {

// Counts the bytes of an MP3, ADTS AAC or AC-3 file that should have been sound and gave none.
//
// These formats are a bare series of frames without timestamps, so those bytes are the only measure of a hole. The
// tags between and after the frames are not counted.
class FrameStream {
 public:
  explicit FrameStream(ByteStream& bytes) : bytes_(bytes) {}

  struct Frame {
    std::int64_t size = 0;
    std::int64_t lost_before = 0;  // Since the previous one.
  };

  // For every packet, in order.
  void note_packet(const AVPacket& packet);
  // For the latest packet, if it gave sound.
  Frame note_decoded();
  // Call it at the end of the file.
  std::int64_t count_lost_at_end();
  // Likewise. Whether an ADTS file stops in the middle of a frame. FFmpeg does not mark such a frame in MP3, where many
  // recorders and cutting tools leave one.
  bool ends_in_torn_frame() const { return is_torn_; }

 private:
  std::int64_t count_lost_until(std::int64_t end);

  ByteStream& bytes_;
  std::int64_t packet_start_ = 0;
  std::int64_t packet_end_ = 0;
  std::optional<std::int64_t> decoded_start_;  // Of the last frame that gave sound.
  std::optional<std::int64_t> decoded_end_;
  std::int64_t tags_end_ = 0;
  bool is_torn_ = false;
};

}  // namespace fluister
