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

// Like std::filesystem::absolute(), except that MinGW's version of that mistakes a network share for a folder on the
// current drive.
inline std::filesystem::path whole_path(const std::filesystem::path& path) {
  std::error_code ignored;
  return kOnWindows && path.string().starts_with(R"(\\)") ? path : std::filesystem::absolute(path, ignored);
}

// Throws "Cannot VERB PATH" with the cause, if there is an `error`.
void expect_success(const std::error_code& error, std::string_view verb, const std::filesystem::path& path);

// Also creates its parents. An existing folder is not an error.
void create_folder(const std::filesystem::path& folder);
// Like create_folder(). An empty path means that the system has no cache folder, which is an error.
void create_cache_folder(const std::filesystem::path& folder);

// A regular file that any number of threads can read at given offsets. It is not memory-mapped, because mapped pages
// would count as this process's memory, and truncating the file would raise a signal.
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

// A read-only memory mapping of a file, shared with other processes. Use it only for files that are replaced by
// renaming and never written in place.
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

// Reads a whole file. Throws if it has more than `size_limit` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t size_limit);

// Writes a file so that readers see either the old contents or all of the new contents.
//
// The data goes to a temporary file with a random name in the same folder, because a rename is atomic only within one
// file system. commit() waits until the data is on disk and then renames the temporary file to `path`. Without a
// commit, the destructor removes it, so an exception or a cancellation leaves the old file as it was. Only a process
// that is killed leaves a temporary file behind, which can be recognized by kTemporaryPrefix. No lock is taken: if two
// writers commit, the last rename wins.
//
// A rename would bypass the protection of the old file. So the constructor refuses to replace a device or a read-only
// file, and gives the new file the old one's permissions. With Existing::back_up, the old file is first renamed to a
// backup (see backups.h), so `path` is missing for a moment between the two renames.
class AtomicFile {
 public:
  static constexpr std::string_view kTemporaryPrefix = ".fluister-";

  // What happens to a file that already exists at `path`.
  enum class Existing {
    replace,  // Throws if the file is read-only.
    back_up,  // Calls move_to_backup(), unless the file has the same contents as the new one.
  };
  struct Options {
    Existing existing = Existing::replace;
    // An upper limit on the new file's permissions. Within it, the file gets those of the old file, or the system's
    // default if there is no old file.
    std::filesystem::perms max_permissions = std::filesystem::perms::all;
    std::function<void(std::string_view)> on_warning;  // Called when a backup is made.
  };

  explicit AtomicFile(std::filesystem::path path) : AtomicFile(std::move(path), Options()) {}
  AtomicFile(std::filesystem::path path, Options options);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();
  // Like commit(), but does not wait for the disk. A power failure can leave the file damaged.
  void commit_unsynced();

 private:
  std::filesystem::path path_;
  Options options_;
  std::filesystem::path temporary_;
  FileHandle handle_;
};

}  // namespace fluister
