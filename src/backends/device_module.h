#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backends/cpu/kernels/kernels.h"
#include "base/platform.h"
#include "graph/device.h"

// A module that holds whole devices.
namespace fluister {

struct DeviceRequest {
  std::string name;
  std::optional<Precision> precision;
  int threads;
  // For the host's share of the work.
  std::string processor;
  const cpu::Kernels& kernels;

  int index = 0;  // Of the GPU.
  std::map<std::string, std::string> settings;
  bool allows_software = true;
  std::filesystem::path cache_folder;  // Or empty.
};

struct DeviceModule {
  const char* release;  // It shares C++ classes with the program, so both must be of one release.
  std::unique_ptr<Device> (*make)(const DeviceRequest& request);
};

}  // namespace fluister

// Its one export.
extern "C" FLUISTER_EXPORT const fluister::DeviceModule fluister_device_module;
