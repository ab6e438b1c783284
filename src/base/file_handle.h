#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "fluister/cancellation.h"

namespace fluister {

// An open file, pipe or device. Child processes do not inherit it. Its functions throw std::system_error.
class FileHandle {
 public:
  enum class Access {
    read,    // Does not wait for the writer of a named pipe.
    create,  // Fails if the file exists.
    append,  // Creates the file if it is missing. Does not follow a symbolic link.
    update,  // Like `append`, but also allows reading.
  };
  enum class Kind { regular, folder, terminal, stream };

  FileHandle() = default;
  FileHandle(const std::filesystem::path& path, Access access);
  static FileHandle standard_input();

  FileHandle(FileHandle&& other) noexcept : native_(std::exchange(other.native_, kClosed)) {}
  FileHandle& operator=(FileHandle&& other) noexcept {
    std::swap(native_, other.native_);
    return *this;
  }
  ~FileHandle();

  Kind kind() const;
  std::uint64_t size() const;
  std::int64_t position() const;
  [[nodiscard]] bool seek(std::int64_t position) const;

  // Both return the number of bytes read, or 0 at the end of the file. read_at() is thread-safe.
  std::size_t read(std::span<std::byte> bytes, const Cancellation* cancellation) const;
  std::size_t read_at(std::uint64_t offset, std::span<std::byte> bytes) const;

  void write(std::span<const std::byte> bytes) const;
  void clear() const;
  void wait_for_disk() const;
  // Unlike the destructor, this throws if the system reports a delayed write error.
  void close();

  // Takes the same kind of exclusive lock as huggingface_hub. The system releases it if the process dies.
  bool try_lock() const;

  // Maps the file read-only. The mapping stays valid after the handle is closed.
  const void* map(std::size_t bytes) const;
  static void unmap(const void* data, std::size_t bytes);

 private:
  static constexpr std::intptr_t kClosed = -1;
  std::intptr_t native_ = kClosed;
};

// Describes an error. Causes that exist on every operating system get the same words everywhere.
inline std::string cause_of(const std::system_error& error) { return error.code().default_error_condition().message(); }

// Metadata that changes when a file changes. Symbolic links are followed. A missing file has the default values, which
// no real file has.
struct FileStamp {
  std::int64_t size = -1;
  std::int64_t time = -1;  // The modification time, in the system's own ticks.
  // These detect a file that was replaced, or whose modification time was set back. `status_time` is not set on
  // Windows.
  std::int64_t status_time = -1;
  std::uint64_t inode = 0;

  bool operator==(const FileStamp&) const = default;
};
FileStamp stamp_of_file(const std::filesystem::path& path);

}  // namespace fluister
