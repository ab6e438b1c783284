#include "commands/device_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "fluister/devices.h"
#include "fluister/error.h"
#include "fluister/output.h"
#include "model_loading.h"
#include "text_table.h"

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

std::ptrdiff_t count_failures(const Verification& result) {
  return std::count_if(result.checks.begin(), result.checks.end(), [](const Check& check) { return !check.passed(); });
}

std::string format_verification(const Verification& result) {
  std::vector<TableRow> rows = {{"Subject", "Case", "Error", "Allowed", "Result"}};
  std::string details;
  for (const Check& check : result.checks) {
    rows.push_back({check.subject, check.name, fmt::format("{:.2g}", check.error), fmt::format("{:.2g}", check.allowed),
                    check.passed() ? "ok" : "FAIL"});
    if (!check.detail.empty())
      details += fmt::format("{}, {}: {}\n", check.subject, check.name, plain_line(check.detail));
  }
  return fmt::format("fluister {} on {}\n\n{}\n{}{} of {} checks passed on {}.\n\n", FLUISTER_VERSION,
                     describe(result.device), format_table(rows), details,
                     std::ssize(result.checks) - count_failures(result), result.checks.size(), result.device.name);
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
