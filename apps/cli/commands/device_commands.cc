#include <fmt/ranges.h>

#include <algorithm>

#include "commands/device_report.h"
#include "downloads.h"
#include "fluister/devices.h"
#include "fluister/error.h"
#include "fluister/hub.h"
#include "fluister/output.h"
#include "model_loading.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

Json json_of(const DeviceStatus& device) {
  Json result = device.usable() ? cli::json_of(device.info) : Json{{"name", device.info.name}};
  result["usable"] = device.usable();
  result["reason"] = device.usable() ? Json() : Json(device.reason);
  return result;
}

Json json_of(const Verification& result) {
  Json checks = Json::array();
  for (const Check& check : result.checks) {
    checks.push_back({{"subject", check.subject},
                      {"name", check.name},
                      {"error", check.error},
                      {"allowed", check.allowed},
                      {"passed", check.passed()},
                      {"detail", check.detail}});
  }
  return {{"device", cli::json_of(result.device)}, {"passed", count_failures(result) == 0}, {"checks", checks}};
}

// Reads the model's shape, but never downloads it. A model that is not on this machine has not been benchmarked.
AutomaticChoice find_automatic_choice(const DevicesCommand& command) {
  AutomaticChoice untested = {{"cpu"}, "cpu", true};
  try {
    std::error_code ignored;
    const bool is_path = !is_short_model_name(command.model) && std::filesystem::exists(command.model, ignored);
    const auto path = is_path ? std::optional<std::filesystem::path>(command.model) : find_cached_model(command.model);
    return path ? automatic_choice(*path, command.options) : untested;
  } catch (const Error& error) {
    // An unreadable default model or cache must not hide the list of devices.
    if (command.model != kDefaultModel || error.kind() == ErrorKind::invalid_argument) throw;
    return untested;
  }
}

std::string format_choice(const std::string& model, const AutomaticChoice& choice, bool has_other_hardware) {
  std::string text = choice.encoders == std::vector{choice.decoder}
                         ? fmt::format("Model {} will run on {}.\n", plain_line(model), choice.decoder)
                         : fmt::format("Model {} will encode on {} and decode on {}.\n", plain_line(model),
                                       fmt::join(choice.encoders, " and "), choice.decoder);
  if (choice.has_untested_devices && has_other_hardware) {
    text += "The first run with over 30 s of audio tests the other devices, and switches if one is faster.\n";
  }
  return text;
}

std::string format_unusable(const std::vector<DeviceStatus>& devices, bool verbose) {
  std::string details;
  std::vector<std::string> names;
  for (const DeviceStatus& device : devices) {
    if (device.usable()) continue;
    details += fmt::format("unusable  {}: {}\n", device.info.name, plain_line(device.reason));
    names.push_back(device.info.name);
  }
  if (verbose || names.empty()) return details;
  return fmt::format("unusable  {} (--verbose says why)\n", fmt::join(names, ", "));
}

bool could_replace_cpu(const DeviceStatus& device) {
  return device.usable() && device.info.kind != DeviceKind::software_gpu && device.info.name != "cpu" &&
         device.info.name != "reference";
}

}  // namespace

// A driver can take a minute to start, so each usable device is printed as soon as it is known. The first is cpu, which
// needs no driver.
void run(const DevicesCommand& command, Console& console) {
  std::vector<DeviceStatus> devices;
  probe_each_device(command.options, &interruption(), [&](const DeviceStatus& device) {
    devices.push_back(device);
    if (device.usable() && !command.json) console.print(fmt::format("usable    {}\n", describe(device.info)));
    if (devices.size() == 1) console.begin({.label = "Looking for more devices"});
  });
  console.end();
  if (command.json) {
    Json list = Json::array();
    for (const DeviceStatus& device : devices) list.push_back(json_of(device));
    return print_json({{"devices", list}}, console);
  }
  console.print(format_unusable(devices, command.verbose));
  console.print('\n' + format_choice(command.model, find_automatic_choice(command),
                                     std::ranges::any_of(devices, could_replace_cpu)));
}

void run(const VerifyCommand& command, Console& console) {
  VerifyOptions options = {.on_progress = [&](double done) { console.advance(done); },
                           .cancellation = &interruption(),
                           .only_small_shapes = command.only_small_shapes};
  if (command.model) options.model = resolve_with_progress(*command.model, console);
  Json results = Json::array();
  std::ptrdiff_t failures = 0;
  for_each_device(command.devices, console, [&](const DeviceOptions& device) {
    console.begin({.label = "Verifying " + device.name, .unit = Progress::Unit::fraction, .total = 1});
    const Verification result = verify_device(device, options);
    console.end();
    failures += count_failures(result);
    if (command.model && count_failures(result) == 0 &&
        std::ranges::count(result.checks, "transcript", &Check::subject) == 0)
      console.note(
          fmt::format("{} lacks the ops of {}, so only its own ops were checked.", device.name, *command.model));
    results.push_back(json_of(result));
    if (!command.json) console.print(format_verification(result));
    return result.device;
  });
  if (command.json)
    print_json({{"version", FLUISTER_VERSION}, {"passed", failures == 0}, {"devices", results}}, console);
  if (failures > 0)
    console.error(fmt::format("Failed checks: {}. Please report this, and include the output.", failures));
}

}  // namespace fluister::cli
