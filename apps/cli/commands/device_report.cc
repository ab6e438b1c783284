#include "commands/device_report.h"

#include <fmt/ranges.h>

#include <array>

#include "fluister/devices.h"
#include "fluister/error.h"

namespace fluister::cli {

Json json_of(const DeviceInfo& device) {
  constexpr std::array kKinds = {"cpu", "gpu", "software_gpu", "npu"};
  return {{"name", device.name},
          {"hardware", device.hardware},
          {"library", device.library},
          {"driver", device.driver},
          {"instruction_set", device.instruction_set},
          {"precision", precision_name(device.precision)},
          {"threads", device.threads},
          {"kind", kKinds[static_cast<int>(device.kind)]},
          {"memory", device.memory},
          {"variants", device.variants}};
}

void print_json(const Json& value, Console& console) {
  console.print(value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

void for_each_device(const DeviceChoice& choice, Console& console,
                     const std::function<DeviceInfo(const DeviceOptions&)>& action) {
  DeviceOptions options = choice.options;
  for (const std::string& name : choice.names) {
    options.name = name;
    action(options);
  }
  if (!choice.names.empty()) return;

  options.allows_software = false;
  int started = 0;
  std::vector<std::string> skipped;
  fluister::for_each_device(options, [&](const DeviceOptions& named) {
    if (named.name == "reference") return false;
    try {
      const bool has_next = action(named).has_next;
      ++started;
      return has_next;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::device) throw;
      console.end();
      skipped.push_back(named.name);
      return false;
    }
  });
  if (!skipped.empty()) {
    console.note(fmt::format("Skipped {}. These are unusable or emulated; see 'fluister devices --verbose'.",
                             fmt::join(skipped, ", ")));
  }
  if (started == 0) throw Error(ErrorKind::device, "No device can be started. See 'fluister devices --verbose'.");
}

}  // namespace fluister::cli
