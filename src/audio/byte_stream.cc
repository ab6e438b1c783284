#include "audio/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>

#include "base/errors.h"

namespace fluister {
namespace {

constexpr int kMillisecondsBetweenCancellationChecks = 50;
constexpr std::size_t kBeginningSize = 1 << 16;

}  // namespace

ByteStream::Descriptor::~Descriptor() {
  if (number >= 0) ::close(number);
}

ByteStream::ByteStream(const ByteSource& source, const Cancellation* cancellation)
    : cancellation_(cancellation), embedded_(source.embedded) {
  if (embedded_) {
    name_ = source.embedded_name;
    seekable_ = true;
    return;
  }
  const std::optional<std::filesystem::path>& path = source.path;
  name_ = path ? path->string() : "standard input";
  // Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to cancellation.
  descriptor_.number = path ? ::open(path->c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                            : ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  struct stat status {};
  if (descriptor_.number < 0 || ::fstat(descriptor_.number, &status) != 0) fail_with_errno("open");
  if (S_ISDIR(status.st_mode)) fail(ErrorKind::file, "{} is a folder. Name the audio or video files in it.", name_);
  if (::isatty(descriptor_.number) != 0) {
    fail(ErrorKind::file, "{} is a terminal. Pipe audio into it, or name a file.", name_);
  }
  origin_ = ::lseek(descriptor_.number, 0, SEEK_CUR);
  seekable_ = S_ISREG(status.st_mode) && origin_ >= 0;
}

std::size_t ByteStream::read(std::span<std::uint8_t> bytes) {
  const std::size_t count = embedded_ ? read_embedded(bytes) : read_descriptor(bytes);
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

std::size_t ByteStream::read_descriptor(std::span<std::uint8_t> bytes) {
  while (true) {
    throw_if_cancelled(cancellation_);
    pollfd waiting = {.fd = descriptor_.number, .events = POLLIN};
    const int ready = ::poll(&waiting, 1, kMillisecondsBetweenCancellationChecks);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : ::read(descriptor_.number, bytes.data(), bytes.size());
    if (count >= 0) {
      // Ctrl-C also ends the program that writes to the pipe, which must not pass for the end of the audio.
      throw_if_cancelled(cancellation_);
      return static_cast<std::size_t>(count);
    }
    if (errno != EINTR && errno != EAGAIN) fail_with_errno("read");
  }
}

std::int64_t ByteStream::size() const {
  if (embedded_) return std::ssize(*embedded_);
  struct stat status {};
  if (::fstat(descriptor_.number, &status) != 0) fail_with_errno("read");
  return status.st_size - origin_;
}

bool ByteStream::seek(std::int64_t offset) {
  has_sought_ = true;
  if (embedded_ && offset >= 0) {
    embedded_position_ = offset;
    return true;
  }
  return offset >= 0 && offset <= std::numeric_limits<std::int64_t>::max() - origin_ &&
         ::lseek(descriptor_.number, origin_ + offset, SEEK_SET) >= 0;
}

void ByteStream::fail_with_errno(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorKind::file, "Cannot {} {}: {}.", action, name_, cause);
}

}  // namespace fluister
