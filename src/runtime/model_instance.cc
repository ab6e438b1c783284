#include "runtime/model_instance.h"

#include "backends/devices.h"

namespace fluister {

ModelInstance::ModelInstance(const DeviceOptions& options) : device_(open_device(options)) {}

std::unique_lock<std::mutex> ModelInstance::lock() {
  const std::lock_guard next(next_in_line_);
  return std::unique_lock(in_use_);
}

}  // namespace fluister
