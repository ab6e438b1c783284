#include "base/backups.h"

#include <algorithm>
#include <vector>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/files.h"

namespace fluister {
namespace {

constexpr std::size_t kMaxNameBytes = 255;
constexpr std::uint64_t kComparedBytes = 1 << 20;

// Creates an empty file with the first free backup name, so that another process cannot take that name.
std::filesystem::path reserve_backup_name(const std::filesystem::path& path) {
  for (int number = 1;; ++number) {
    std::filesystem::path backup = path_beside(path, "", number == 1 ? ".bak" : fmt::format(".{}.bak", number));
    std::error_code ignored;
    if (std::filesystem::exists(std::filesystem::symlink_status(backup, ignored))) continue;
    try {
      const FileHandle reserved(backup, FileHandle::Access::create);
      return backup;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) expect_success(error.code(), "make a backup of", path);
    }
  }
}

}  // namespace

std::filesystem::path path_beside(const std::filesystem::path& path, std::string_view prefix, std::string_view suffix) {
  std::string name = path.filename().string();
  const std::size_t room = kMaxNameBytes - prefix.size() - suffix.size();
  if (name.size() > room) {
    const std::string hash = fmt::format("-{:016x}", checksum(name));
    std::size_t size = room - hash.size();
    // Do not cut a UTF-8 character.
    while (size > 0 && (static_cast<unsigned char>(name[size]) & 0xc0) == 0x80) --size;
    name = name.substr(0, size) + hash;
  }
  return path.parent_path() / fmt::format("{}{}{}", prefix, name, suffix);
}

void move_to_backup(const std::filesystem::path& path, const std::function<void(std::string_view)>& on_warning) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, error);
  if (!std::filesystem::exists(status) || std::filesystem::is_directory(status)) return;
  if (std::filesystem::is_regular_file(status) && stamp_of_file(path).size == 0) return;
  const std::filesystem::path backup = reserve_backup_name(path);
  std::filesystem::rename(path, backup, error);
  if (std::error_code ignored; error) std::filesystem::remove(backup, ignored);
  expect_success(error, "make a backup of", path);
  say(on_warning, "{} was there already, with other contents. That file is kept as {}.", path.string(),
      backup.string());
}

bool have_same_contents(const std::filesystem::path& first, const std::filesystem::path& second) try {
  const InputFile one(first);
  const InputFile other(second);
  if (one.size() != other.size()) return false;
  std::vector<std::byte> ones;
  std::vector<std::byte> others;
  for (std::uint64_t done = 0; done < one.size() && ones == others; done += ones.size()) {
    ones.resize(std::min(kComparedBytes, one.size() - done));
    others.resize(ones.size());
    one.read(done, ones);
    other.read(done, others);
  }
  return ones == others;
} catch (const Error&) {
  return false;
}

}  // namespace fluister
