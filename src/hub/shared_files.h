#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "base/file_handle.h"

// Files that outlive a process, or that several processes use.
namespace fluister::hub {

// An exclusive lock on a file, compatible with huggingface_hub's locks, so that only one process downloads each blob.
class FileLock {
 public:
  explicit FileLock(std::filesystem::path path);

  bool try_lock();

 private:
  std::filesystem::path path_;
  FileHandle handle_;
};

// A download in progress, which stays on disk so that a later run can continue it.
class GrowingFile {
 public:
  explicit GrowingFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  void append(std::string_view bytes);
  void clear();
  // Flushes the file to disk, closes it, and renames it to `destination`.
  void move_to(const std::filesystem::path& destination);

 private:
  std::filesystem::path path_;
  FileHandle handle_;
  std::uint64_t size_;
};

}  // namespace fluister::hub
