#pragma once

#include "backends/kept_files.h"
#include "fluister/device_options.h"

namespace fluister::gpu {

// Compiled kernels and tunings, for one release of our kernels on one GPU and driver.
KeptFiles kept_files_of(const std::filesystem::path& cache_folder, const DeviceInfo& device);

}  // namespace fluister::gpu
