#pragma once

#include "backends/kept_files.h"
#include "fluister/device_options.h"

namespace fluister::gpu {

// The disk cache for compiled kernels and tuning results. It is specific to the kernels' source, the GPU and the
// driver.
KeptFiles kept_files_of(const std::filesystem::path& cache_folder, const DeviceInfo& device);

}  // namespace fluister::gpu
