#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "fluister/device_options.h"

namespace fluister::gpu {

// Compiled kernels and tunings, for one release of our kernels on one GPU and driver. Losing one costs only time, and
// the warning about prepared weights already tells of a cache folder that cannot be written.
class KeptFiles {
 public:
  // With an empty `cache_folder`, nothing is kept.
  KeptFiles(const std::filesystem::path& cache_folder, const DeviceInfo& device);

  // Empty if it is missing or damaged: drivers may crash on a damaged one.
  std::string find(std::string_view name) const;
  void keep(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace fluister::gpu
