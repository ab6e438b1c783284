#pragma once

#include "backends/device_module.h"

namespace fluister {

std::unique_ptr<Device> make_opencl_device(const DeviceRequest& request);

}  // namespace fluister
