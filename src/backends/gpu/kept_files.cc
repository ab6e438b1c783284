#include "backends/gpu/kept_files.h"

#include <fmt/core.h>

namespace fluister::gpu {

KeptFiles kept_files_of(const std::filesystem::path& cache_folder, const DeviceInfo& device) {
  return {cache_folder, "gpus",
          fmt::format("{} {} {} {} {}", FLUISTER_VERSION, FLUISTER_KERNELS_HASH, device.hardware, device.library,
                      device.driver)};
}

}  // namespace fluister::gpu
