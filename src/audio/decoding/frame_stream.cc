#include "audio/decoding/frame_stream.h"

#include <algorithm>
#include <string>

#include "audio/decoding/tags.h"

namespace fluister {
namespace {

// Some encoders and splitters leave a few bytes between frames.
constexpr std::int64_t kMaxBytesBetweenFrames = 32;
// Beside a tag, and at the start of a file, a few frames give no sound although nothing is wrong: the one that holds a
// Xing header, those of the encoder's delay, and those that a false frame header in a cover picture overlaps.
constexpr std::int64_t kMaxBytesBesideTag = 3000;
// Files end with padding, and with small tags of kinds that are not recognised here.
constexpr std::int64_t kMaxBytesAfterFrames = 8192;

}  // namespace

void FrameStream::note_packet(const AVPacket& packet) {
  const std::int64_t position = packet.pos >= 0 ? packet.pos : packet_end_;
  // The MP3 parser puts what it skips in front of the next frame, and the decoder accepts that if it is all zeros.
  const std::uint8_t* frame = std::find_if(packet.data, packet.data + packet.size, [](int byte) { return byte != 0; });
  packet_start_ = position + (frame - packet.data);
  packet_end_ = position + packet.size;
  // A false frame header in a tag does not directly follow a frame.
  is_torn_ = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0 && position == decoded_end_;
  if (!decoded_end_) decoded_end_ = tags_end_ = position;
}

FrameStream::Frame FrameStream::note_decoded() {
  const Frame frame = {packet_end_ - packet_start_, count_lost_until(packet_start_)};
  decoded_start_ = packet_start_;
  decoded_end_ = packet_end_;
  return frame;
}

std::int64_t FrameStream::count_lost_at_end() {
  if (!decoded_end_) return 0;
  const std::int64_t end = bytes_.size();
  const std::int64_t tail = std::min(end, kMaxBytesAfterFrames);
  const std::int64_t lost = count_lost_until(end - size_of_last_ape_tag(bytes_.peek(end - tail, tail)));
  return lost > kMaxBytesAfterFrames ? lost : 0;
}

std::int64_t FrameStream::count_lost_until(std::int64_t end) {
  if (end - *decoded_end_ <= kMaxBytesBetweenFrames) return 0;
  if (const auto size = size_of_tag(bytes_.peek(*decoded_end_, kTagHeaderSize)); size && tags_end_ <= *decoded_end_) {
    tags_end_ = *decoded_end_ + *size;
  }
  // A tag can start inside the last frame, if that was torn off before the files were joined. Only the tags with a long
  // signature can be searched for.
  for (bool found = true; found && tags_end_ < end;) {
    const std::int64_t from = std::max(tags_end_, decoded_start_.value_or(0));
    const std::string bytes = bytes_.peek(from, std::clamp<std::int64_t>(end - from, 0, kMaxBytesAfterFrames));
    found = false;
    for (std::size_t i = 0; i < bytes.size() && !found; ++i) {
      if (bytes[i] == 'T' && i > 0) continue;
      if (const auto size = size_of_tag(std::string_view(bytes).substr(i))) {
        tags_end_ = from + static_cast<std::int64_t>(i) + *size;
        found = true;
      }
    }
  }
  const bool is_beside_tag = !decoded_start_ || tags_end_ > *decoded_start_;
  const std::int64_t lost = end - std::max(*decoded_end_, tags_end_);
  return lost > (is_beside_tag ? kMaxBytesBesideTag : 0) ? lost : 0;
}

}  // namespace fluister
