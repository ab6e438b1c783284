#include "audio/decoding/tags.h"

#include "audio/decoding/ffmpeg.h"

namespace fluister {
namespace {

constexpr std::string_view kApeSignature = "APETAGEX";
constexpr std::int64_t kApeHeaderSize = 32;  // And that of the footer.
constexpr std::int64_t kId3v1Size = 128;
constexpr std::int64_t kId3v2HeaderSize = 10;

// It counts the footer but not the header.
std::int64_t stated_ape_size(std::string_view header) { return AV_RL32(&header[12]); }

}  // namespace

std::optional<std::int64_t> size_of_tag(std::string_view header) {
  if (header.starts_with("TAG")) return kId3v1Size;
  if (header.starts_with(kApeSignature) && std::ssize(header) >= kApeHeaderSize) {
    const bool is_header = (header[23] & 0x20) != 0;
    return kApeHeaderSize + (is_header ? stated_ape_size(header) : 0);
  }
  if (!header.starts_with("ID3") || std::ssize(header) < kId3v2HeaderSize) return std::nullopt;
  if (header[3] < 2 || header[3] > 4 || header[4] != 0) return std::nullopt;
  std::int64_t size = 0;
  for (const char digit : header.substr(6, 4)) {
    if ((digit & 0x80) != 0) return std::nullopt;
    size = size * 128 + digit;
  }
  const bool has_footer = (header[5] & 0x10) != 0;
  return size + kId3v2HeaderSize * (has_footer ? 2 : 1);
}

std::int64_t size_of_last_ape_tag(std::string_view bytes) {
  const std::size_t start = bytes.rfind(kApeSignature);
  if (start == std::string_view::npos || std::ssize(bytes.substr(start)) < kApeHeaderSize) return 0;
  return stated_ape_size(bytes.substr(start));
}

}  // namespace fluister
