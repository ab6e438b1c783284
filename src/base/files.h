#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/file_handle.h"
#include "base/system.h"

namespace fluister {

// As std::filesystem::absolute(), which in MinGW's library mistakes a network share for a folder of the current drive.
inline std::filesystem::path whole_path(const std::filesystem::path& path) {
  std::error_code ignored;
  return kOnWindows && path.string().starts_with(R"(\\)") ? path : std::filesystem::absolute(path, ignored);
}

// Throws "Cannot VERB PATH" with the cause, if there is an `error`.
void expect_success(const std::error_code& error, std::string_view verb, const std::filesystem::path& path);

// With its parents. It may be there already.
void create_folder(const std::filesystem::path& folder);
// Likewise, where an empty path means that the system names no folder for caches.
void create_cache_folder(const std::filesystem::path& folder);

// A regular file that any number of threads read at given offsets.
// It is not mapped: mapped pages would count as our memory, and a file cut short would raise a signal.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  // Fills all of `bytes`, or throws.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  friend class Mapping;
  std::filesystem::path path_;
  FileHandle handle_;
  std::uint64_t size_ = 0;
};

// A file's bytes in memory, shared with other processes. Only for files that are replaced, never written in place.
class Mapping {
 public:
  explicit Mapping(const InputFile& file);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(data_), size_}; }

 private:
  const void* data_;
  std::size_t size_;
};

// A whole file. One of more than `size_limit` bytes is refused.
std::string read_file(const std::filesystem::path& path, std::uint64_t size_limit);

// Writes beside `path` under a temporary name, which commit() renames and the destructor otherwise removes.
class AtomicFile {
 public:
  static constexpr std::string_view kTemporaryPrefix = ".fluister-";

  // What becomes of a file that is at `path` already.
  enum class Existing {
    replace,  // A read-only one is refused.
    back_up,  // As move_to_backup() does, unless it has the same contents as the new one.
  };
  struct Options {
    Existing existing = Existing::replace;
    // The new file has the permissions of the one at `path`, or else the usual ones, but none beyond these.
    std::filesystem::perms max_permissions = std::filesystem::perms::all;
    std::function<void(std::string_view)> on_warning;  // Told of a backup.
  };

  explicit AtomicFile(std::filesystem::path path) : AtomicFile(std::move(path), Options()) {}
  AtomicFile(std::filesystem::path path, Options options);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();
  // Does not wait for the disk, so a power cut can leave the file damaged.
  void commit_unsynced();

 private:
  std::filesystem::path path_;
  Options options_;
  std::filesystem::path temporary_;
  FileHandle handle_;
};

}  // namespace fluister
