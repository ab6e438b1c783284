#pragma once

#include <memory>

#include "backends/device_module.h"
#include "backends/gpu/driver.h"
#include "backends/gpu/settings.h"

namespace fluister::gpu {

// Opens the GPU that `request` asks for. Throws for a software driver, unless the request allows one.
using DriverMaker = std::unique_ptr<Driver> (*)(const DeviceRequest& request, const Settings& settings);

std::unique_ptr<Device> make_gpu_device(const DeviceRequest& request, DriverMaker make_driver);

struct Candidate {
  std::string name;
  DeviceKind kind;
  bool shares_memory;
};

// Returns the index of the candidate that `request` names, and describes it in `info`. GPUs are numbered by their
// likely speed: discrete, then integrated, then software.
std::size_t choose_gpu(const DeviceRequest& request, std::span<const Candidate> candidates, DeviceInfo& info);

}  // namespace fluister::gpu
