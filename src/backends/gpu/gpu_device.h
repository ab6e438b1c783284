#pragma once

#include <memory>

#include "backends/device_module.h"
#include "backends/gpu/driver.h"
#include "backends/gpu/settings.h"

namespace fluister::gpu {

// Opens the GPU that `request` asks for. It refuses a software driver unless the request allows one.
using DriverMaker = std::unique_ptr<Driver> (*)(const DeviceRequest& request, const Settings& settings);

std::unique_ptr<Device> make_gpu_device(const DeviceRequest& request, DriverMaker make_driver);

struct Candidate {
  std::string name;
  DeviceKind kind;
  bool shares_memory;
};

// Which of them `request` means: they are numbered from the likely fastest on, so software comes last.
// It fills in what `info` says of that.
std::size_t choose_gpu(const DeviceRequest& request, std::span<const Candidate> candidates, DeviceInfo& info);

}  // namespace fluister::gpu
