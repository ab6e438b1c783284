#include "audio/decoding/byte_stream.h"

#include <algorithm>
#include <limits>
#include <system_error>

#include "base/errors.h"

namespace fluister {
namespace {

constexpr std::size_t kBeginningSize = 1 << 16;
constexpr std::size_t kPipeReadSize = 1 << 16;
// More than the 5 MB that FFmpeg reads ahead to probe a stream.
constexpr std::int64_t kMinKeptBytes = 8 << 20;
constexpr std::int64_t kMaxLookaheadBytes = 32 << 20;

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
    if (!seekable_) origin_ = 0;
  } catch (const std::system_error& error) {
    fail_to("open", error);
  }
}

std::size_t ByteStream::read(std::span<std::uint8_t> bytes) {
  if (!seekable_ && position_ == size()) keep_more();
  const std::size_t count = seekable_ && !embedded_ ? read_file(bytes) : copy_from_memory(position_, bytes);
  if (position_ == std::ssize(beginning_)) {
    beginning_.append(bytes.begin(), bytes.begin() + std::min(count, kBeginningSize - beginning_.size()));
  }
  position_ += static_cast<std::int64_t>(count);
  return count;
}

std::string ByteStream::peek(std::int64_t offset, std::size_t count) {
  if (offset < kept_from_ || (!seekable_ && offset - position_ > kMaxLookaheadBytes)) return {};
  std::string text(count, '\0');
  const std::span bytes(reinterpret_cast<std::uint8_t*>(text.data()), count);
  std::size_t filled = 0;
  if (!seekable_ || embedded_) {
    while (!seekable_ && size() < offset + std::ssize(bytes) && keep_more()) continue;
    filled = copy_from_memory(offset, bytes);
  } else if (const std::int64_t home = position_; seek(offset)) {
    for (std::size_t more = 1; filled < count && more > 0; filled += more) more = read_file(bytes.subspan(filled));
    if (!seek(home)) fail_to("read", std::system_error(std::make_error_code(std::errc::invalid_seek)));
  }
  text.resize(filled);
  return text;
}

std::size_t ByteStream::copy_from_memory(std::int64_t offset, std::span<std::uint8_t> bytes) const {
  const std::span<const std::uint8_t> all = embedded_.value_or(kept_);
  if (offset < kept_from_ || offset - kept_from_ >= std::ssize(all)) return 0;
  const std::span rest = all.subspan(offset - kept_from_);
  const std::size_t count = std::min(bytes.size(), rest.size());
  std::copy_n(rest.begin(), count, bytes.begin());
  return count;
}

// Reads once from the pipe. Returns false at its end.
bool ByteStream::keep_more() {
  if (pipe_ended_) return false;
  // Old bytes go in large pieces, so that the others are seldom moved.
  if (const std::int64_t surplus = position_ - kept_from_ - kMinKeptBytes; surplus > kMinKeptBytes / 2) {
    kept_.erase(kept_.begin(), kept_.begin() + surplus);
    kept_from_ += surplus;
  }
  std::vector<std::uint8_t> more(kPipeReadSize);
  more.resize(read_file(more));
  kept_.insert(kept_.end(), more.begin(), more.end());
  pipe_ended_ = more.empty();
  return !pipe_ended_;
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
  if (!seekable_) return kept_from_ + std::ssize(kept_);
  return embedded_ ? std::ssize(*embedded_) : static_cast<std::int64_t>(file_.size()) - origin_;
} catch (const std::system_error& error) {
  fail_to("read", error);
}

bool ByteStream::seek(std::int64_t offset) {
  if (offset < kept_from_ || offset > std::numeric_limits<std::int64_t>::max() - origin_) return false;
  if (seekable_ ? !embedded_ && !file_.seek(origin_ + offset) : offset > size()) return false;
  position_ = offset;
  return true;
}

void ByteStream::fail_to(const char* action, const std::system_error& error) const {
  fail(ErrorKind::file, "Cannot {} {}: {}.", action, name_, cause_of(error));
}

}  // namespace fluister
