#pragma once

#include "backends/device_module.h"
#include "backends/onnx/installation.h"

namespace fluister {

std::unique_ptr<Device> make_onnx_device(const DeviceRequest& request, const onnx::Installation& installation);

}  // namespace fluister
