#include "base/file_handle.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/errors.h"
#include "base/system.h"

namespace fluister {
namespace {

constexpr int kMillisecondsBetweenCancellationChecks = 50;

// Retries `call` if a signal interrupts it, and throws for any other error.
template <typename Call>
auto checked(const Call& call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category());
  }
}

int flags_for(FileHandle::Access access) {
  if (access == FileHandle::Access::read) return O_RDONLY | O_NONBLOCK | O_NOCTTY;
  if (access == FileHandle::Access::create) return O_WRONLY | O_CREAT | O_EXCL;
  return (access == FileHandle::Access::update ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_NOFOLLOW;
}

int descriptor(std::intptr_t native) { return static_cast<int>(native); }

struct stat status_of(std::intptr_t native) {
  struct stat status {};
  checked([&] { return ::fstat(descriptor(native), &status); });
  return status;
}

}  // namespace

FileHandle::FileHandle(const std::filesystem::path& path, Access access)
    : native_(checked([&] { return ::open(path.c_str(), flags_for(access) | O_CLOEXEC, 0666); })) {}

FileHandle FileHandle::standard_input() {
  FileHandle file;
  file.native_ = checked([] { return ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0); });
  return file;
}

FileHandle::~FileHandle() {
  if (native_ != kClosed) ::close(descriptor(native_));
}

FileHandle::Kind FileHandle::kind() const {
  const mode_t mode = status_of(native_).st_mode;
  if (S_ISREG(mode)) return Kind::regular;
  if (S_ISDIR(mode)) return Kind::folder;
  return ::isatty(descriptor(native_)) != 0 ? Kind::terminal : Kind::stream;
}

std::uint64_t FileHandle::size() const { return static_cast<std::uint64_t>(status_of(native_).st_size); }

std::int64_t FileHandle::position() const { return ::lseek(descriptor(native_), 0, SEEK_CUR); }

bool FileHandle::seek(std::int64_t position) const { return ::lseek(descriptor(native_), position, SEEK_SET) >= 0; }

std::size_t FileHandle::read(std::span<std::byte> bytes, const Cancellation* cancellation) const {
  while (true) {
    throw_if_cancelled(cancellation);
    pollfd waiting = {.fd = descriptor(native_), .events = POLLIN};
    const int ready = ::poll(&waiting, 1, kMillisecondsBetweenCancellationChecks);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : ::read(descriptor(native_), bytes.data(), bytes.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR && errno != EAGAIN) throw std::system_error(errno, std::generic_category());
  }
}

std::size_t FileHandle::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  return checked([&] { return ::pread(descriptor(native_), bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
}

void FileHandle::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    bytes = bytes.subspan(checked([&] { return ::write(descriptor(native_), bytes.data(), bytes.size()); }));
  }
}

void FileHandle::clear() const {
  checked([&] { return ::ftruncate(descriptor(native_), 0); });
}

void FileHandle::wait_for_disk() const {
  checked([&] { return ::fsync(descriptor(native_)); });
}

void FileHandle::close() {
  if (::close(descriptor(std::exchange(native_, kClosed))) != 0)
    throw std::system_error(errno, std::generic_category());
}

bool FileHandle::try_lock() const {
  if (::flock(descriptor(native_), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK && errno != EINTR) throw std::system_error(errno, std::generic_category());
  return false;
}

const void* FileHandle::map(std::size_t bytes) const {
  void* data = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor(native_), 0);
  if (data == MAP_FAILED) throw std::system_error(errno, std::generic_category());  // NOLINT(performance-no-int-to-ptr)
  advise({static_cast<std::byte*>(data), bytes}, PageAdvice::large);
  return data;
}

void FileHandle::unmap(const void* data, std::size_t bytes) { ::munmap(const_cast<void*>(data), bytes); }

FileStamp stamp_of_file(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
#if defined(__APPLE__)
  const timespec& changed = status.st_mtimespec;
  const timespec& status_changed = status.st_ctimespec;
#else
  const timespec& changed = status.st_mtim;
  const timespec& status_changed = status.st_ctim;
#endif
  const auto nanoseconds = [](const timespec& time) {
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  };
  return {status.st_size, nanoseconds(changed), nanoseconds(status_changed), status.st_ino};
}

}  // namespace fluister
