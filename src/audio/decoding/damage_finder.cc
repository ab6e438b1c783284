#include "audio/decoding/damage_finder.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "audio/decoding/ogg_pages.h"
#include "audio/decoding/tags.h"

namespace fluister {
namespace {

// The headers of a Matroska cluster and of its first block take up to about 100 bytes.
constexpr std::int64_t kMaxBytesBetweenPackets = 128;
// FFmpeg gives a packet the position of its block, which starts with a track number, a timestamp and flags.
constexpr std::size_t kMatroskaBlockHeaderSize = 4;
constexpr std::size_t kMaxBytesAfterLastBlock = 32;
constexpr std::string_view kMatroskaSegment = "\x18\x53\x80\x67";
// The ids of what may follow the last cluster: cues, tags, a seek head, chapters, attachments and another file.
constexpr auto kMatroskaTrailers =
    std::to_array<std::string_view>({"\x1c\x53\xbb\x6b", "\x12\x54\xc3\x67", "\x11\x4d\x9b\x74", "\x10\x43\xa7\x70",
                                     "\x19\x41\xa4\x69", "\x1a\x45\xdf\xa3"});

// The error correction field, with which every packet starts in all but the rarest ASF files.
constexpr std::string_view kAsfPacketStart("\x82\0\0", 3);
constexpr std::int64_t kMinAsfPacketSize = 32;
constexpr std::int64_t kMaxAsfSearchBytes = 32768;  // As in FFmpeg.
constexpr std::int64_t kMaxAsfPacketsChecked = 1000;

constexpr std::uint64_t kMinPlaceholderSize = std::uint64_t{1} << 40;

constexpr std::int64_t kTransportPacketSize = 188;
constexpr std::string_view kTransportSyncByte = "G";  // 0x47
constexpr int kTransportIds = 0x2000;                 // The last is that of padding, which has no counter.
constexpr std::int64_t kMaxTransportBytesChecked = 2 << 20;

}  // namespace

DamageFinder::DamageFinder(const AVFormatContext& format, ByteStream& bytes)
    : format_(format), bytes_(bytes), data_start_(avio_tell(format.pb)), accounted_end_(data_start_) {
  if (is_format(format, "asf")) container_ = Container::asf;
  if (is_format(format, "flac")) container_ = Container::flac;
  if (is_format(format, "flv")) container_ = Container::flv;
  if (is_format(format, "matroska")) container_ = Container::matroska;
  if (is_format(format, "mpegts")) container_ = Container::transport_stream;
  if (is_format(format, "ogg")) container_ = Container::ogg;
  if (is_format(format, "mov") && bytes.beginning().find("mvex") != std::string_view::npos &&
      bytes.beginning().find("moof") != std::string_view::npos) {
    container_ = Container::fragmented_mp4;
  }
  // Only these demuxers stop at the first packet when they read the header.
  if (!needs_all_tracks() && container_ != Container::flac) data_start_ = accounted_end_ = 0;
  has_asf_grid_ =
      container_ == Container::asf && format.packet_size >= kMinAsfPacketSize && starts_asf_packet(data_start_);
  recent_.fill({.position = data_start_});
}

void DamageFinder::note_packet(const AVPacket& packet, bool is_of_track) {
  // A cover picture comes from the header.
  if ((format_.streams[packet.stream_index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) return;
  account_for(packet);
  const std::int64_t distance = packet.pos - recent_.back().position;
  if (is_of_track && packet.pos >= 0 && distance != 0) has_corrupt_end_ = false;
  if (is_of_track && (packet.flags & AV_PKT_FLAG_CORRUPT) != 0) has_corrupt_end_ = true;
  if (!is_of_track || packet.pos < 0 || (distance == 0 && places_ > 0)) return;
  std::shift_left(recent_.begin(), recent_.end(), 1);
  recent_.back() = {packet.pos, skipped_};
  skipped_ = 0;
  places_ = std::min<int>(places_ + 1, std::ssize(recent_));
}

void DamageFinder::account_for(const AVPacket& packet) {
  // An ASF packet has a header for each frame in it, and padding.
  const std::int64_t usual = container_ == Container::asf ? format_.packet_size / 2 : kMaxBytesBetweenPackets;
  if (packet.pos - accounted_end_ > usual) skipped_ += packet.pos - accounted_end_;
  std::size_t additions = 0;  // Such as the transparency of a picture, which is stored after it.
  av_packet_get_side_data(&packet, AV_PKT_DATA_MATROSKA_BLOCKADDITIONAL, &additions);
  // Matroska can compress packets, which then come out larger than they were stored.
  const bool is_new_block = container_ == Container::matroska && packet.pos > recent_.back().position;
  accounted_end_ = is_new_block ? packet.pos : std::max(accounted_end_, packet.pos);
  accounted_end_ += packet.size + static_cast<std::int64_t>(additions);
  largest_packet_ = std::max(largest_packet_, packet.size);
}

std::optional<std::int64_t> DamageFinder::find_damage(double expected_bytes) {
  const std::int64_t begin = recent_.front().position;
  const std::int64_t end = recent_.back().position;
  std::int64_t skipped = 0;
  for (const Place& place : recent_) skipped += place.skipped_before;
  switch (container_) {
    case Container::flac:
      // A stream that was joined midway starts at any frame number.
      return places_ > 1 || skipped > 0 ? std::optional(skipped) : std::nullopt;
    case Container::flv:
    case Container::matroska:
      return skipped > 0 ? std::optional(skipped) : std::nullopt;
    case Container::asf: {
      // Its packets are padded, so the skipped bytes must also be enough to have held much of the gap. Where pictures
      // and sound share packets, their positions are too coarse to count by.
      const bool are_enough = format_.nb_streams == 1 && static_cast<double>(skipped) > expected_bytes / 2;
      return are_enough || lacks_asf_packet(begin, end) ? std::optional(skipped) : std::nullopt;
    }
    case Container::ogg: {
      // A pipe no longer has the bytes. Only pictures could fill so many between two pages of sound.
      if (begin < bytes_.earliest()) return format_.nb_streams == 1 ? std::optional(end - begin) : std::nullopt;
      const OggPages pages = follow_ogg_pages(bytes_, begin, end + 1);
      if (pages.end < end && pages.end > 0) return end - pages.end;
      // A radio stream skips from its headers to the page at which the listener joined.
      return pages.lacks_pages && begin > 0 ? std::optional<std::int64_t>(0) : std::nullopt;
    }
    case Container::transport_stream:
      return places_ > 1 ? find_broken_transport_packets(recent_[recent_.size() - places_].position, end)
                         : std::nullopt;
    default:
      return std::nullopt;
  }
}

bool DamageFinder::starts_asf_packet(std::int64_t position) {
  return bytes_.peek(position, kAsfPacketStart.size()) == kAsfPacketStart;
}

bool DamageFinder::lacks_asf_packet(std::int64_t begin, std::int64_t end) {
  if (!has_asf_grid_) return false;
  const std::int64_t size = format_.packet_size;
  begin = std::max({begin, bytes_.earliest(), end - kMaxAsfPacketsChecked * size});
  for (std::int64_t position = end; position >= begin; position -= size) {
    if (!starts_asf_packet(position)) return true;
  }
  return false;
}

std::optional<std::int64_t> DamageFinder::find_unread_asf_packet(const AVPacket* next) {
  if (!has_asf_grid_) return std::nullopt;
  const std::int64_t size = format_.packet_size;
  const std::int64_t begin = std::max({accounted_end_, searched_end_, bytes_.earliest()});
  const std::int64_t end = next != nullptr ? next->pos : bytes_.size() - size + 1;
  const std::int64_t searched_before = searched_end_;
  const auto on_grid = [&](std::int64_t from) { return data_start_ + (from - data_start_ + size - 1) / size * size; };
  // In a valid file, the packets before `next` may hold only the rest of a large picture.
  bool follows_damage = next == nullptr;
  for (std::int64_t position = on_grid(begin); position < end; position += size) {
    searched_end_ = position + size;
    const bool is_intact = starts_asf_packet(position);
    if (is_intact && follows_damage) return position;
    follows_damage = follows_damage || !is_intact;
  }
  // If FFmpeg had to search for `next`, its position is where the search began. It lay in the first intact packet
  // after that, which must not be read twice.
  if (next == nullptr || end < searched_before) return std::nullopt;
  std::int64_t position = on_grid(end);
  while (position < end + kMaxAsfSearchBytes && !starts_asf_packet(position)) position += size;
  searched_end_ = position < end + kMaxAsfSearchBytes ? position + size : end + 1;
  return std::nullopt;
}

// Blu-ray and DVB add bytes to each packet, and FFmpeg counts those as lying before it.
std::int64_t DamageFinder::transport_stride() const {
  std::int64_t stride = 0;
  av_opt_get_int(format_.priv_data, "ts_packetsize", 0, &stride);
  return std::max(stride, kTransportPacketSize);
}

// A recorder of a broadcast may stop in the middle of a frame, but it writes whole packets. FFmpeg's muxer, which names
// itself as the provider, also writes whole frames.
bool DamageFinder::is_transport_stream_cut() {
  if (has_corrupt_end_ && format_.nb_programs == 1) {
    const AVDictionaryEntry* provider = av_dict_get(format_.programs[0]->metadata, "service_provider", nullptr, 0);
    if (provider != nullptr && std::string_view(provider->value) == "FFmpeg") return true;
  }
  const std::int64_t stride = transport_stride();
  const std::int64_t sync_byte = recent_.back().position + stride - kTransportPacketSize;
  const std::int64_t rest = (bytes_.size() - sync_byte) % stride;
  return rest > 0 && rest < kTransportPacketSize && bytes_.peek(bytes_.size() - rest, 1) == kTransportSyncByte;
}

// `begin` is the position of a packet. So is `end`, unless it is the end of the file.
std::optional<std::int64_t> DamageFinder::find_broken_transport_packets(std::int64_t begin, std::int64_t end) {
  const std::int64_t stride = transport_stride();
  const std::int64_t unchecked = std::max(bytes_.earliest(), end - kMaxTransportBytesChecked) - begin;
  const std::int64_t first = unchecked > 0 ? begin + (unchecked / stride + 1) * stride : begin;
  if (first >= end) return std::nullopt;
  const std::string packets = bytes_.peek(first + stride - kTransportPacketSize, end - first + kTransportPacketSize);

  std::optional<std::int64_t> damage;
  std::vector<int> counters(kTransportIds, -1);
  for (std::int64_t offset = 0; offset + kTransportPacketSize <= std::ssize(packets); offset += stride) {
    const auto* header = reinterpret_cast<const std::uint8_t*>(&packets[offset]);
    if (packets[offset] != kTransportSyncByte.front()) return end - (offset == 0 ? begin : first + offset);
    const int id = AV_RB16(header + 1) % kTransportIds;
    const int counter = header[3] % 16;
    const bool has_error = (header[1] & 0x80) != 0;
    const bool may_jump = (header[3] & 0x20) != 0 && header[4] > 0 && (header[5] & 0x80) != 0;
    // The counter stays the same in a packet that is repeated or has no payload.
    const bool jumps = counters[id] >= 0 && (counter - counters[id] + 16) % 16 > 1;
    if (has_error || (jumps && !may_jump && id != kTransportIds - 1)) damage = 0;
    counters[id] = counter;
  }
  return damage;
}

DamageFinder::Ending DamageFinder::find_ending() {
  if (places_ == 0) return {};
  if (const std::int64_t missing = count_missing_bytes(); missing > 0) return {.missing_bytes = missing};
  if (container_ == Container::ogg) return find_ogg_ending();
  if (container_ == Container::transport_stream) {
    return {.unread_bytes = find_broken_transport_packets(recent_.back().position, bytes_.size()).value_or(0),
            .is_cut = is_transport_stream_cut()};
  }
  if (container_ == Container::matroska && ends_as_matroska_should()) {
    // Other tracks may have resumed after damage that took the end of this one.
    return {.unread_bytes = skipped_, .is_complete = skipped_ == 0};
  }
  // The ids of a block and of a group of blocks, which FFmpeg would have returned if they were whole.
  const std::string next = bytes_.peek(accounted_end_ + kMatroskaBlockHeaderSize, 1);
  return {.unread_bytes = count_unread_bytes(),
          .is_cut = container_ == Container::matroska && (next == "\xa3" || next == "\xa0")};
}

// For AVI, CAF and W64, FFmpeg shortens the stated length to what the file holds. So this reads the size of the chunk
// that holds the packets. Programs that write to a pipe leave a huge placeholder there.
std::int64_t DamageFinder::count_missing_bytes() {
  const std::string_view header = bytes_.beginning();
  std::uint64_t end = 0;
  if (const std::size_t list = header.find("movi"); is_format(format_, "avi") && list != header.npos && list >= 4) {
    const std::uint32_t size = AV_RL32(&header[list - 4]);
    if (size != std::numeric_limits<std::uint32_t>::max()) end = list + size;
  } else if (const std::size_t data = header.find("data"); data != header.npos && data + 24 <= header.size()) {
    if (is_format(format_, "caf")) end = data + 12 + std::min(AV_RB64(&header[data + 4]), kMinPlaceholderSize);
    if (is_format(format_, "w64")) end = data + std::min(AV_RL64(&header[data + 16]), kMinPlaceholderSize);
  }
  return end < kMinPlaceholderSize ? static_cast<std::int64_t>(end) - bytes_.size() : 0;
}

// Whether the last packet is followed by what closes a file, or by the end of a file that no size says is longer.
bool DamageFinder::ends_as_matroska_should() {
  const std::string next = bytes_.peek(accounted_end_ + kMatroskaBlockHeaderSize, kMaxBytesBetweenPackets);
  const auto follows = [&](std::string_view id) { return next.find(id) != std::string::npos; };
  if (std::ranges::any_of(kMatroskaTrailers, follows)) return true;
  // The last block may have its duration or padding after it. These bytes would start another block or a cluster.
  if (next.size() > kMaxBytesAfterLastBlock || next.find_first_of("\xa3\xa0\x1f") == 0) return false;
  const std::size_t segment = bytes_.beginning().find(kMatroskaSegment);
  if (segment == std::string_view::npos || bytes_.beginning().size() < segment + 12) return false;
  // A size has as many bytes as its first has leading zeros, plus one. All ones after those mean that it is unknown.
  const std::uint64_t bits = AV_RB64(&bytes_.beginning()[segment + 4]);
  const int width = std::min(std::countl_zero(bits) + 1, 8);
  const std::uint64_t unknown = (std::uint64_t{1} << 7 * width) - 1;
  const std::uint64_t size = bits >> (64 - 8 * width) & unknown;
  return size == unknown || std::cmp_less_equal(segment + 4 + width + size, bytes_.size());
}

DamageFinder::Ending DamageFinder::find_ogg_ending() {
  const std::int64_t begin = recent_.back().position;
  if (begin < bytes_.earliest()) return {.unread_bytes = format_.nb_streams == 1 ? bytes_.size() - begin : 0};
  const OggPages pages = follow_ogg_pages(bytes_, begin, std::numeric_limits<std::int64_t>::max());
  // FFmpeg gives up on a chained file that changes its codec.
  if (pages.has_new_stream) return {.unread_bytes = pages.end - begin - largest_packet_, .is_cut = true};
  // Many recorders never set the end-of-stream flag, so a file that ends with a whole page is taken to be complete.
  const std::string rest = bytes_.peek(pages.end, kTagHeaderSize);
  if (pages.has_ended || rest.empty() || size_of_tag(rest)) return {.stated_end = pages.granule};
  return {.unread_bytes = bytes_.size() - pages.end, .is_cut = true, .stated_end = pages.granule};
}

// For a stream that states no length. Its last packet must be followed by the end of the file, by a torn packet, or by
// one of the things that its format puts there.
std::int64_t DamageFinder::count_unread_bytes() {
  const std::int64_t unread = bytes_.size() - accounted_end_;
  if (unread <= 2 * std::int64_t{largest_packet_} + kMaxBytesBetweenPackets) return 0;
  const std::string next = bytes_.peek(accounted_end_, kMaxBytesBetweenPackets);
  // The id of a Matroska element that only reserves space.
  if (container_ == Container::matroska) return next.find('\xec') == kMatroskaBlockHeaderSize ? 0 : unread;
  if (container_ == Container::fragmented_mp4 && format_.nb_streams == 1) {
    const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
    return next.size() >= 8 && std::all_of(&next[4], &next[8], is_letter) ? 0 : unread;
  }
  return 0;
}

}  // namespace fluister
