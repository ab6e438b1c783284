#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backends/cpu/kernels/kernels.h"
#include "backends/variant_listener.h"
#include "base/platform.h"
#include "graph/device.h"

// The interface of a loadable module that implements whole devices.
namespace fluister {

struct DeviceRequest {
  std::string name;
  std::optional<Precision> precision;
  int threads;
  // The name and the kernels of the CPU, for the work that stays on the host.
  std::string processor;
  const cpu::Kernels& kernels;

  int index = 0;  // The number of the GPU.
  std::map<std::string, std::string> settings;
  bool allows_software = true;
  std::filesystem::path cache_folder;  // Empty if nothing should be cached.
  VariantListener on_variant;
};

struct DeviceModule {
  const char* release;  // The module shares C++ classes with the program, so both must be from the same release.
  std::unique_ptr<Device> (*make)(const DeviceRequest& request);
};

}  // namespace fluister

// The only symbol that the module exports.
extern "C" FLUISTER_EXPORT const fluister::DeviceModule fluister_device_module;
