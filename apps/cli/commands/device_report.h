#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "command.h"
#include "fluister/devices.h"
#include "transcribe/console.h"

// Helpers shared by the commands `devices`, `verify`, `bench` and `report`.
namespace fluister::cli {

using Json = nlohmann::ordered_json;

Json json_of(const DeviceInfo& device);

std::ptrdiff_t count_failures(const Verification& result);
std::string format_verification(const Verification& result);

// Prints `value` on one line. Invalid UTF-8, which paths and transcripts may contain, is replaced.
void print_json(const Json& value, Console& console);

// Calls `action` for each chosen device. `action` returns the description of the device that it ran on.
//
// A device that the user named must start, or this throws. If none was named, the devices that cannot start and
// software emulations of a GPU are skipped, with one note.
void for_each_device(const DeviceChoice& choice, Console& console,
                     const std::function<DeviceInfo(const DeviceOptions&)>& action);

}  // namespace fluister::cli
