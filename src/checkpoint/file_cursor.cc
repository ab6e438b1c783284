#include "checkpoint/file_cursor.h"

#include <algorithm>

#include "checkpoint/model_errors.h"

namespace fluister {

std::string_view FileCursor::bytes(std::size_t size, std::string_view thing) {
  // Small, because most reads are of a tensor's header, and its data is then skipped.
  constexpr std::size_t kReadAhead = 4096;
  const std::uint64_t start = position_;
  skip(size, thing);
  if (position_ > buffer_start_ + buffer_.size()) {
    buffer_start_ = start;
    buffer_.resize(std::min<std::uint64_t>(std::max(size, kReadAhead), file_.size() - start));
    file_.read(start, std::as_writable_bytes(std::span(buffer_)));
  }
  return std::string_view(buffer_).substr(start - buffer_start_, size);
}

void FileCursor::skip(std::uint64_t size, std::string_view thing) {
  require_bytes(file_, position_, size, thing);
  position_ += size;
}

}  // namespace fluister
