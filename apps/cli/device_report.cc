#include "device_report.h"

#include <fmt/core.h>

#include "fluister/devices.h"
#include "fluister/error.h"

namespace fluister::cli {

Json json_of(const DeviceInfo& device) {
  return {{"name", device.name},
          {"hardware", device.hardware},
          {"library", device.library},
          {"driver", device.driver},
          {"instruction_set", device.instruction_set},
          {"precision", precision_name(device.precision)},
          {"threads", device.threads}};
}

void print_json(const Json& value, Console& console) {
  console.print(value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

void for_each_device(const DeviceChoice& choice, Console& console,
                     const std::function<void(const DeviceOptions&)>& action) {
  const bool named = !choice.names.empty();
  DeviceOptions options = choice.options;
  int started = 0;
  for (const std::string& name : named ? choice.names : device_names()) {
    if (!named && name == "reference") continue;
    options.name = name;
    try {
      action(options);
      ++started;
    } catch (const Error& error) {
      if (named || error.kind() != ErrorKind::device) throw;
      console.end();
      console.note(fmt::format("Left out {}: {}", name, error.what()));
    }
  }
  if (started == 0) throw Error(ErrorKind::device, "No device can be started. See 'fluister devices'.");
}

}  // namespace fluister::cli
