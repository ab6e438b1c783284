#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "graph/device.h"

namespace fluister {

// It is always there, and takes over from any other.
inline constexpr std::string_view kOwnDevice = "cpu";

// A device of another maker's code, and the module that has it.
struct ModuleDevice {
  std::string name;
  std::filesystem::path file;
};

// Those whose file is there. It loads none.
std::vector<ModuleDevice> installed_module_devices();
bool is_installed_module_device(std::string_view name);

// Throws for what no device could accept.
void validate(const DeviceOptions& options);
int thread_count(const DeviceOptions& options);

// The device that `options` name, unchecked. Throws rather than use another, or another precision.
std::unique_ptr<Device> make_device(const DeviceOptions& options);

// Like that, once it has passed its self-check.
std::unique_ptr<Device> open_device(const DeviceOptions& options);

}  // namespace fluister
