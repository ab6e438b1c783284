#include "server/network/file_reply.h"

#include <fmt/core.h>

#include <charconv>

namespace fluister::server {
namespace {

constexpr std::uint64_t kPieceBytes = 1 << 16;

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// The first byte and the end of "bytes=A-B", "bytes=A-" or "bytes=-N". HTTP lets a server ignore any other range.
std::optional<std::pair<std::uint64_t, std::uint64_t>> range_of(std::string_view header, std::uint64_t size) {
  constexpr std::string_view kUnit = "bytes=";
  const std::size_t dash = header.find('-');
  if (!header.starts_with(kUnit) || dash == std::string_view::npos || size == 0) return std::nullopt;
  const auto first = whole_number(header.substr(kUnit.size(), dash - kUnit.size()));
  const auto last = whole_number(header.substr(dash + 1));
  if (last && dash == kUnit.size()) return std::pair(size - std::min(*last, size), size);
  if (first && header.ends_with('-') && dash + 1 == header.size()) return std::pair(*first, size);
  if (first && last && *first <= *last) return std::pair(*first, std::min(*last, size - 1) + 1);
  return std::nullopt;
}

}  // namespace

FileReply::FileReply(const Request& request, Response& response) : file_(response.file, std::ios::binary) {
  std::error_code error;
  const std::uint64_t size = bytes_left_ = std::filesystem::file_size(response.file, error);
  if (error || !file_) throw Refusal(404, "no_file", "The file is missing or cannot be read.");
  response.add_header("Accept-Ranges", "bytes");
  const auto range = range_of(request.header("Range"), size);
  if (!range) return;
  const auto [first, end] = *range;
  if (first >= end) {
    response.add_header("Content-Range", fmt::format("bytes */{}", size));
    throw Refusal(416, "invalid_range", "The range lies outside the file.");
  }
  response.status = 206;
  response.add_header("Content-Range", fmt::format("bytes {}-{}/{}", first, end - 1, size));
  file_.seekg(static_cast<std::streamoff>(first));
  bytes_left_ = end - first;
}

std::string FileReply::next_piece() {
  std::string piece(std::min(bytes_left_, kPieceBytes), '\0');
  piece.resize(file_.read(piece.data(), std::ssize(piece)).gcount());
  bytes_left_ -= piece.size();
  return piece;
}

}  // namespace fluister::server
