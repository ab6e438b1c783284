#include "backends/gpu/kept_files.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/errors.h"
#include "base/files.h"

namespace fluister::gpu {
namespace {

constexpr std::uint64_t kLargestFile = 1 << 28;
constexpr std::size_t kHashDigits = 16;

std::string hash_of(std::string_view bytes) { return fmt::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0)); }

}  // namespace

KeptFiles::KeptFiles(const std::filesystem::path& cache_folder, const DeviceInfo& device) {
  if (cache_folder.empty()) return;
  folder_ = cache_folder / "gpus" /
            hash_of(fmt::format("{} {} {} {} {}", FLUISTER_VERSION, FLUISTER_KERNELS_HASH, device.hardware,
                                device.library, device.driver));
}

std::string KeptFiles::find(std::string_view name) const {
  if (folder_.empty()) return {};
  try {
    const std::string file = read_file(folder_ / name, kLargestFile);
    std::string contents = file.substr(std::min(kHashDigits, file.size()));
    return file.starts_with(hash_of(contents)) ? contents : std::string();
  } catch (const Error&) {
    return {};
  }
}

void KeptFiles::keep(std::string_view name, std::string_view contents) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  try {
    AtomicFile file(folder_ / name);
    file.write(hash_of(contents));
    file.write(contents);
    file.commit_unsynced();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::file) throw;
  }
}

}  // namespace fluister::gpu
