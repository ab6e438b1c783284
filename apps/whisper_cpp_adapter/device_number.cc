#include "whisper_cpp_adapter/device_number.h"

#include <fmt/core.h>

#include "fluister/error.h"

namespace fluister::whisper_cpp {

void choose_device(std::optional<int> gpu, std::string_view setting, ModelOptions& options) {
  if (!gpu) options.device.name = "cpu";
  if (gpu.value_or(0) == 0) return;
  DeviceOptions named = options.device;
  named.name = fmt::format("vulkan:{}", *gpu);
  named.allows_software = false;
  try {
    probe_device(named, options.cancellation);
    options.device = named;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    options.on_warning(fmt::format("{} has no effect: {}", setting, error.what()));
  }
}

std::string gpu_line(const Model& model) {
  std::string news = "no GPU found";
  for (const DeviceInfo& device : model.devices()) {
    if (device.kind != DeviceKind::cpu) news = fmt::format("using {} backend", device.name);
  }
  return "whisper_backend_init_gpu: " + news;
}

}  // namespace fluister::whisper_cpp
