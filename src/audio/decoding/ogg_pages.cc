#include "audio/decoding/ogg_pages.h"

#include <map>
#include <string>

#include "audio/decoding/ffmpeg.h"

namespace fluister {
namespace {

// The layout of a page's header, from RFC 3533.
constexpr std::size_t kOggFlagsAt = 5;
constexpr std::size_t kOggGranuleAt = 6;
constexpr std::size_t kOggSerialAt = 14;
constexpr std::size_t kOggSequenceAt = 18;
constexpr std::size_t kOggChecksumAt = 22;
constexpr std::size_t kOggHeaderSize = 27;  // Its last byte counts the segments, whose sizes follow.
constexpr int kOggFirstPage = 2;
constexpr int kOggLastPage = 4;
constexpr std::size_t kMaxOggStreams = 256;

bool has_right_checksum(std::string page) {
  const std::uint32_t stated = AV_RB32(&page[kOggChecksumAt]);  // av_crc() gives this one with its bytes swapped.
  page.replace(kOggChecksumAt, 4, 4, '\0');
  const auto* data = reinterpret_cast<const std::uint8_t*>(page.data());
  return av_crc(av_crc_get_table(AV_CRC_32_IEEE), 0, data, page.size()) == stated;
}

}  // namespace

OggPages follow_ogg_pages(ByteStream& bytes, std::int64_t begin, std::int64_t limit) {
  OggPages pages = {.end = begin};
  std::optional<std::uint32_t> own_serial;
  std::map<std::uint32_t, std::uint32_t> next_numbers;
  while (pages.end < limit) {
    const std::string header = bytes.peek(pages.end, kOggHeaderSize);
    if (header.size() < kOggHeaderSize || !header.starts_with("OggS")) break;
    const std::size_t segments = static_cast<unsigned char>(header.back());
    std::size_t size = kOggHeaderSize + segments;
    for (const char segment : bytes.peek(pages.end + kOggHeaderSize, segments))
      size += static_cast<unsigned char>(segment);
    const std::string page = bytes.peek(pages.end, size);
    const bool is_torn = page.size() < size;
    if (!is_torn && !has_right_checksum(page)) break;

    const std::uint32_t serial = AV_RL32(&header[kOggSerialAt]);
    const auto granule = static_cast<std::int64_t>(AV_RL64(&header[kOggGranuleAt]));
    if (!own_serial) own_serial = serial;
    if (serial == own_serial && granule > 0) pages.granule = granule;
    if (is_torn) break;

    const std::uint32_t number = AV_RL32(&header[kOggSequenceAt]);
    const bool is_first = (header[kOggFlagsAt] & kOggFirstPage) != 0;
    if (is_first) pages.has_new_stream = true;
    if (serial == own_serial) pages.has_ended = (header[kOggFlagsAt] & kOggLastPage) != 0;
    if (const auto next = next_numbers.find(serial); next != next_numbers.end() && !is_first && number > next->second) {
      pages.lacks_pages = true;
    }
    if (next_numbers.size() == kMaxOggStreams) next_numbers.clear();
    next_numbers[serial] = number + 1;
    pages.end += static_cast<std::int64_t>(size);
  }
  return pages;
}

}  // namespace fluister
