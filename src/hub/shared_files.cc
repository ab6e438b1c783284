#include "hub/shared_files.h"

#include <utility>

#include "base/errors.h"

namespace fluister::hub {
namespace {

template <typename Action>
auto in_cache(std::string_view verb, const std::filesystem::path& path, const Action& action) try {
  return action();
} catch (const std::system_error& error) {
  fail(ErrorKind::file, "Cannot {} {}: {}. Set HF_HUB_CACHE to use another folder.", verb, path.string(),
       cause_of(error));
}

FileHandle open_for_appending(const std::filesystem::path& path) {
  return in_cache("write", path, [&] { return FileHandle(path, FileHandle::Access::append); });
}

}  // namespace

FileLock::FileLock(std::filesystem::path path) : path_(std::move(path)), handle_(open_for_appending(path_)) {}

bool FileLock::try_lock() {
  return in_cache("lock", path_, [&] { return handle_.try_lock(); });
}

GrowingFile::GrowingFile(std::filesystem::path path)
    : path_(std::move(path)),
      handle_(open_for_appending(path_)),
      size_(in_cache("write", path_, [&] { return handle_.size(); })) {}

void GrowingFile::append(std::string_view bytes) {
  in_cache("write", path_, [&] { handle_.write(std::as_bytes(std::span(bytes))); });
  size_ += bytes.size();
}

void GrowingFile::clear() {
  in_cache("write", path_, [&] { handle_.clear(); });
  size_ = 0;
}

void GrowingFile::move_to(const std::filesystem::path& destination) {
  in_cache("write", destination, [&] {
    handle_.wait_for_disk();
    handle_.close();
    std::filesystem::rename(path_, destination);
  });
}

}  // namespace fluister::hub
