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

// An open file, pipe or device, which no child process inherits. Failures throw std::system_error.
class FileHandle {
 public:
  enum class Access {
    read,    // Does not wait for the writer of a named pipe.
    create,  // Fails if the file exists.
    append,  // Creates it if need be, and follows no link.
    update,  // Likewise, and reads too.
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

  // Both return how many bytes they read, or 0 at the end. Any number of threads may call the second.
  std::size_t read(std::span<std::byte> bytes, const Cancellation* cancellation) const;
  std::size_t read_at(std::uint64_t offset, std::span<std::byte> bytes) const;

  void write(std::span<const std::byte> bytes) const;
  void clear() const;
  void wait_for_disk() const;
  // Unlike the destructor, it tells of a write that failed late.
  void close();

  // The exclusive lock that huggingface_hub takes. The system releases it if its holder dies.
  bool try_lock() const;

  // For reading. It outlasts the handle.
  const void* map(std::size_t bytes) const;
  static void unmap(const void* data, std::size_t bytes);

 private:
  static constexpr std::intptr_t kClosed = -1;
  std::intptr_t native_ = kClosed;
};

// In the same words on every system, where they have the same causes.
inline std::string cause_of(const std::system_error& error) { return error.code().default_error_condition().message(); }

// Of the file that `path` leads to. One that is missing has values that no file has.
struct FileStamp {
  std::int64_t size = -1;
  std::int64_t time = -1;  // Of its last change, in the system's own ticks.
  // These tell a file from one that took its place, or whose `time` was set back. Windows has no `status_time` here.
  std::int64_t status_time = -1;
  std::uint64_t inode = 0;
};
FileStamp stamp_of_file(const std::filesystem::path& path);

}  // namespace fluister
