#include "audio/byte_stream.h"

#include <algorithm>
#include <limits>
#include <system_error>

#include "base/errors.h"

namespace fluister {
namespace {

constexpr std::size_t kBeginningSize = 1 << 16;

}  // namespace

ByteStream::ByteStream(const ByteSource& source, const Cancellation* cancellation)
    : cancellation_(cancellation), embedded_(source.embedded) {
  if (embedded_) {
    name_ = source.name;
    seekable_ = true;
    return;
  }
  const std::optional<std::filesystem::path>& path = source.path;
  name_ = !source.name.empty() ? std::string(source.name) : path ? path->string() : "standard input";
  try {
    file_ = path ? FileHandle(*path, FileHandle::Access::read) : FileHandle::standard_input();
    const FileHandle::Kind kind = file_.kind();
    if (kind == FileHandle::Kind::folder) {
      fail(ErrorKind::file, "{} is a folder. Name the audio or video files in it.", name_);
    }
    if (kind == FileHandle::Kind::terminal) {
      fail(ErrorKind::file, "{} is a terminal. Pipe audio into it, or name a file.", name_);
    }
    if (kind == FileHandle::Kind::regular) origin_ = file_.position();
    seekable_ = kind == FileHandle::Kind::regular && origin_ >= 0;
  } catch (const std::system_error& error) {
    fail_to("open", error);
  }
}

std::size_t ByteStream::read(std::span<std::uint8_t> bytes) {
  const std::size_t count = embedded_ ? read_embedded(bytes) : read_file(bytes);
  if (!has_sought_) {
    beginning_.append(bytes.begin(), bytes.begin() + std::min(count, kBeginningSize - beginning_.size()));
  }
  return count;
}

std::size_t ByteStream::read_embedded(std::span<std::uint8_t> bytes) {
  const std::span rest = embedded_->subspan(std::min(embedded_position_, embedded_->size()));
  const std::size_t count = std::min(bytes.size(), rest.size());
  std::copy_n(rest.begin(), count, bytes.begin());
  embedded_position_ += count;
  return count;
}

std::size_t ByteStream::read_file(std::span<std::uint8_t> bytes) try {
  const std::size_t count = file_.read(std::as_writable_bytes(bytes), cancellation_);
  // Ctrl-C also ends the program that writes to the pipe, which must not pass for the end of the audio.
  throw_if_cancelled(cancellation_);
  return count;
} catch (const std::system_error& error) {
  fail_to("read", error);
}

std::int64_t ByteStream::size() const try {
  return embedded_ ? std::ssize(*embedded_) : static_cast<std::int64_t>(file_.size()) - origin_;
} catch (const std::system_error& error) {
  fail_to("read", error);
}

bool ByteStream::seek(std::int64_t offset) {
  has_sought_ = true;
  if (embedded_ && offset >= 0) {
    embedded_position_ = offset;
    return true;
  }
  return offset >= 0 && offset <= std::numeric_limits<std::int64_t>::max() - origin_ && file_.seek(origin_ + offset);
}

void ByteStream::fail_to(const char* action, const std::system_error& error) const {
  fail(ErrorKind::file, "Cannot {} {}: {}.", action, name_, cause_of(error));
}

}  // namespace fluister
