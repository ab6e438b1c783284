#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "command.h"
#include "transcribe/console.h"

// What the commands about devices have in common.
namespace fluister::cli {

using Json = nlohmann::ordered_json;

Json json_of(const DeviceInfo& device);

// On one line. Paths and a model's text need not be UTF-8.
void print_json(const Json& value, Console& console);

// A device that was asked for by name must start. Any other that cannot is left out, with a note, and so is
// software that imitates a GPU. `action` returns the device that it ran on.
void for_each_device(const DeviceChoice& choice, Console& console,
                     const std::function<DeviceInfo(const DeviceOptions&)>& action);

}  // namespace fluister::cli
