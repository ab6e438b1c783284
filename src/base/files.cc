#include "base/files.h"

#include <random>
#include <utility>

#include "base/backups.h"
#include "base/errors.h"

namespace fluister {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const std::filesystem::path& path, const std::system_error& error) {
  fail(ErrorKind::file, "Cannot {} {}: {}.", verb, path.string(), cause_of(error));
}

}  // namespace

void expect_success(const std::error_code& error, std::string_view verb, const std::filesystem::path& path) {
  if (error) fail_to(verb, path, std::system_error(error));
}

void create_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  expect_success(error, "create", folder);
}

void create_cache_folder(const std::filesystem::path& folder) {
  if (folder.empty()) fail(ErrorKind::file, "There is no cache folder.");
  create_folder(folder);
}

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  try {
    handle_ = FileHandle(path_, FileHandle::Access::read);
    if (handle_.kind() != FileHandle::Kind::regular) {
      fail(ErrorKind::file, "Cannot read {}: it is not a regular file.", path_.string());
    }
    size_ = handle_.size();
  } catch (const std::system_error& error) {
    fail_to("open", path_, error);
  }
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> bytes) const try {
  while (!bytes.empty()) {
    const std::size_t count = handle_.read_at(offset, bytes);
    if (count == 0) fail(ErrorKind::file, "Cannot read {}: it ends before byte {}.", path_.string(), offset + 1);
    offset += count;
    bytes = bytes.subspan(count);
  }
} catch (const std::system_error& error) {
  fail_to("read", path_, error);
}

Mapping::Mapping(const InputFile& file) try : data_(file.handle_.map(file.size())), size_(file.size()) {
} catch (const std::system_error& error) {
  fail_to("map", file.path(), error);
}

Mapping::~Mapping() { FileHandle::unmap(data_, size_); }

std::string read_file(const std::filesystem::path& path, std::uint64_t size_limit) {
  const InputFile file(path);
  if (file.size() > size_limit) {
    fail(ErrorKind::file, "{} has {} bytes; the limit is {}.", path.string(), file.size(), size_limit);
  }
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

AtomicFile::AtomicFile(std::filesystem::path path, Options options)
    : path_(std::move(path)), options_(std::move(options)) {
  namespace fs = std::filesystem;
  // A rename would ignore the old file's protection, so it is checked here.
  std::error_code ignored;
  const fs::file_status old = fs::status(path_, ignored);
  if (fs::is_character_file(old) || fs::is_block_file(old))
    fail(ErrorKind::file, "Cannot write {}: it is a device.", path_.string());
  const bool is_read_only = fs::is_regular_file(old) && (old.permissions() & fs::perms::owner_write) == fs::perms::none;
  if (is_read_only && options_.existing == Existing::replace)
    fail(ErrorKind::file, "Cannot write {}: it is read-only.", path_.string());
  // The temporary name is not derived from the final name, which may already have the maximum length.
  std::random_device random;
  temporary_ = path_.parent_path() / fmt::format("{}{:08x}{:08x}.tmp", kTemporaryPrefix, random(), random());
  try {
    handle_ = FileHandle(temporary_, FileHandle::Access::create);
  } catch (const std::system_error& error) {
    fail_to("write", path_, error);
  }
  if (!fs::is_regular_file(old) && options_.max_permissions == fs::perms::all) return;
  const fs::perms usual = (fs::is_regular_file(old) ? old : fs::status(temporary_, ignored)).permissions();
  fs::permissions(temporary_, (usual & options_.max_permissions) | fs::perms::owner_read | fs::perms::owner_write,
                  ignored);
}

AtomicFile::~AtomicFile() {
  handle_ = {};
  std::error_code ignored;
  if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
}

void AtomicFile::write(std::span<const std::byte> bytes) try {
  handle_.write(bytes);
} catch (const std::system_error& error) {
  fail_to("write", path_, error);
}

void AtomicFile::commit() try {
  handle_.wait_for_disk();
  commit_unsynced();
} catch (const std::system_error& error) {
  fail_to("write", path_, error);
}

void AtomicFile::commit_unsynced() try {
  handle_.close();
  if (options_.existing == Existing::back_up) {
    if (have_same_contents(path_, temporary_)) {
      // Keep the old file, with its owner and permissions. Update its time for programs such as make.
      std::error_code ignored;
      return std::filesystem::last_write_time(path_, std::filesystem::file_time_type::clock::now(), ignored);
    }
    move_to_backup(path_, options_.on_warning);
  }
  std::filesystem::rename(temporary_, path_);
  temporary_.clear();
} catch (const std::system_error& error) {
  fail_to("write", path_, error);
}

}  // namespace fluister
