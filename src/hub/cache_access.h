#pragma once

#include <filesystem>

#include "fluister/hub.h"
#include "hub/documents.h"
#include "hub/shared_files.h"

namespace fluister::hub {

// Takes the lock for downloading `file`, and reports progress while another process holds it.
void wait_for_lock(FileLock& lock, const RemoteFile& file, const HubOptions& options);

[[noreturn]] void fail_in_cache(const std::filesystem::filesystem_error& error, const HubOptions& options);

}  // namespace fluister::hub
