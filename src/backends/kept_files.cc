#include "backends/kept_files.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <chrono>
#include <thread>

#include "base/errors.h"
#include "base/files.h"

namespace fluister {
namespace {

constexpr std::uint64_t kLargestFile = 1U << 31;
constexpr std::size_t kHashDigits = 16;

}  // namespace

std::string KeptFiles::hash_of(std::string_view bytes) {
  return fmt::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0));
}

KeptFiles::KeptFiles(const std::filesystem::path& cache_folder, std::string_view kind, std::string_view producer) {
  if (!cache_folder.empty()) folder_ = cache_folder / kind / hash_of(producer);
}

std::string KeptFiles::find(std::string_view name) const {
  if (folder_.empty()) return {};
  try {
    std::string contents = read_file(folder_ / name, kLargestFile);
    const std::string hash = contents.substr(0, kHashDigits);
    if (hash_of(contents.erase(0, kHashDigits)) != hash) return {};
    return contents;
  } catch (const Error&) {
    return {};
  }
}

bool KeptFiles::keep(std::string_view name, std::string_view contents) const {
  if (folder_.empty()) return false;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  try {
    AtomicFile file(folder_ / name);
    file.write(hash_of(contents));
    file.write(contents);
    file.commit_unsynced();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::file) throw;
    return false;
  }
}

void KeptFiles::remove(std::string_view name) const {
  std::error_code ignored;
  std::filesystem::remove(path_of(name), ignored);
}

FileHandle KeptFiles::lock() const {
  if (folder_.empty()) return {};
  try {
    std::filesystem::create_directories(folder_);
    FileHandle file(folder_ / "lock", FileHandle::Access::update);
    while (!file.try_lock()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return file;
  } catch (const std::system_error&) {
    return {};
  }
}

}  // namespace fluister
