#include <fmt/core.h>

#include <algorithm>

#include "commands/device_report.h"
#include "downloads.h"
#include "fluister/devices.h"
#include "fluister/error.h"
#include "fluister/output.h"
#include "model_loading.h"
#include "text_table.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

Json json_of(const DeviceStatus& device) {
  Json result = device.usable() ? cli::json_of(device.info) : Json{{"name", device.info.name}};
  result["usable"] = device.usable();
  result["reason"] = device.usable() ? Json() : Json(device.reason);
  return result;
}

std::ptrdiff_t count_misses(const Verification& result) {
  return std::count_if(result.checks.begin(), result.checks.end(), [](const Check& check) { return !check.passed(); });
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
  return {{"device", cli::json_of(result.device)}, {"passed", count_misses(result) == 0}, {"checks", checks}};
}

std::string format_report(const Verification& result) {
  std::vector<TableRow> rows = {{"Subject", "Case", "Error", "Allowed", "Result"}};
  std::string details;
  for (const Check& check : result.checks) {
    rows.push_back({check.subject, check.name, fmt::format("{:.2g}", check.error), fmt::format("{:.2g}", check.allowed),
                    check.passed() ? "ok" : "MISS"});
    if (!check.detail.empty())
      details += fmt::format("{}, {}: {}\n", check.subject, check.name, plain_line(check.detail));
  }
  return fmt::format("fluister {} on {}\n\n{}\n{}{} of {} checks passed on {}.\n\n", FLUISTER_VERSION,
                     describe(result.device), format_table(rows), details,
                     std::ssize(result.checks) - count_misses(result), result.checks.size(), result.device.name);
}

}  // namespace

void run(const DevicesCommand& command, Console& console) {
  Json devices = Json::array();
  std::string lines;
  for (const DeviceStatus& device : list_devices(command.options, &interruption())) {
    devices.push_back(json_of(device));
    lines += device.usable() ? fmt::format("usable    {}\n", describe(device.info))
                             : fmt::format("unusable  {}: {}\n", device.info.name, plain_line(device.reason));
  }
  command.json ? print_json({{"devices", devices}}, console) : console.print(lines);
}

void run(const VerifyCommand& command, Console& console) {
  VerifyOptions options = {.on_progress = [&](double done) { console.advance(done); },
                           .cancellation = &interruption(),
                           .only_small_shapes = command.only_small_shapes};
  if (command.model) options.model = resolve_with_progress(*command.model, console);
  Json results = Json::array();
  std::ptrdiff_t misses = 0;
  for_each_device(command.devices, console, [&](const DeviceOptions& device) {
    console.begin({.label = "Verifying " + device.name, .unit = Progress::Unit::fraction, .total = 1});
    const Verification result = verify_device(device, options);
    console.end();
    misses += count_misses(result);
    results.push_back(json_of(result));
    if (!command.json) console.print(format_report(result));
    return result.device;
  });
  if (command.json) print_json({{"version", FLUISTER_VERSION}, {"passed", misses == 0}, {"devices", results}}, console);
  if (misses > 0) console.error(fmt::format("Checks that missed: {}. Please report this, with the output.", misses));
}

}  // namespace fluister::cli
