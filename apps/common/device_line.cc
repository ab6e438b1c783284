#include "device_line.h"

#include <fmt/core.h>

namespace fluister::cli {

std::string describe(const DeviceInfo& device) {
  const std::string hardware =
      device.hardware.empty()
          ? ""
          : fmt::format(" ({}{})", device.hardware, device.kind == DeviceKind::software_gpu ? ", software" : "");
  const auto listed = [](const std::string& part) { return part.empty() ? "" : part + ", "; };
  return fmt::format("{}{}: {}{}{}{}, {} thread{}", device.name, hardware, listed(device.library),
                     listed(device.driver.empty() ? "" : "driver " + device.driver), listed(device.instruction_set),
                     precision_name(device.precision), device.threads, device.threads == 1 ? "" : "s");
}

}  // namespace fluister::cli
