#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "fluister/devices.h"
#include "graph/device.h"

namespace fluister {

// It is always there, and takes over from any other.
inline constexpr std::string_view kOwnDevice = "cpu";
inline constexpr std::string_view kVulkan = "vulkan";
inline constexpr std::string_view kOpenCl = "opencl";

// A device that runs another maker's library or driver.
struct ForeignDevice {
  std::string name;
  std::filesystem::path file;  // Its module or provider, if it needs one.
};

// Those that need no file or whose files are there, with only the first GPU of each kind. It loads none.
std::vector<ForeignDevice> foreign_devices();
bool is_foreign_device(std::string_view name);

// Whether its GPUs have numbers. Throws for an unknown name.
bool is_gpu_api(std::string_view name);

// Whether it may compile or tune kernels before its first answer.
bool starts_slowly(std::string_view name);

// "vulkan:1" after "vulkan".
std::string next_gpu_name(std::string_view name);

// Throws for what no device could accept.
void validate(const DeviceOptions& options);
int thread_count(const DeviceOptions& options);

// The device that `options` name, unchecked. Throws rather than use another, or another precision.
std::unique_ptr<Device> make_device(const DeviceOptions& options);

// Like that, once it has passed its self-check.
std::unique_ptr<Device> open_device(const DeviceOptions& options);

}  // namespace fluister
