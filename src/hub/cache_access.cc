#include "hub/cache_access.h"

#include <thread>

#include "base/errors.h"

namespace fluister::hub {

void wait_for_lock(FileLock& lock, const RemoteFile& file, const HubOptions& options) {
  while (!lock.try_lock()) {
    if (options.on_progress) options.on_progress({DownloadProgress::Stage::waiting, file.name, 0, file.size});
    throw_if_cancelled(options.cancellation);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

void fail_in_cache(const std::filesystem::filesystem_error& error, const HubOptions& options) {
  const std::filesystem::path& path = error.path1().empty() ? options.cache : error.path1();
  fail(ErrorKind::file, "Cannot use {}: {}. Set HF_HUB_CACHE to use another folder.", path.string(),
       error.code().message());
}

}  // namespace fluister::hub
