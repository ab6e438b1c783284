#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "backends/variant_listener.h"
#include "fluister/devices.h"
#include "graph/device.h"

namespace fluister {

// fluister's own CPU device. It is always available, and is the fallback for every other device.
inline constexpr std::string_view kOwnDevice = "cpu";
inline constexpr std::string_view kVulkan = "vulkan";
inline constexpr std::string_view kOpenCl = "opencl";

// A device that runs another vendor's library or driver.
struct ForeignDevice {
  std::string name;
  std::filesystem::path file;  // Its module or ONNX Runtime provider, if it needs one.
};

// Lists the foreign devices that are installed or need no file, without loading any. For an API with numbered GPUs,
// only the first GPU is listed.
std::vector<ForeignDevice> foreign_devices();
bool is_foreign_device(std::string_view name);

// Whether the back end has numbered GPUs, as in "vulkan:1". Throws for an unknown name.
bool is_gpu_api(std::string_view name);

// Whether it is a GPU with the ops of a Conformer.
bool is_gpu_for_conformers(std::string_view name);

// Whether the device may compile or tune kernels when it is opened.
bool starts_slowly(std::string_view name);

// The name of the next GPU of the same API: for example, "vulkan:1" for "vulkan".
std::string next_gpu_name(std::string_view name);

// Throws if the options are invalid, as far as that can be told without opening the device.
void validate(const DeviceOptions& options);
int thread_count(const DeviceOptions& options);

// Makes the device that `options` names, without a self-check. Throws instead of falling back to another device or
// precision.
std::unique_ptr<Device> make_device(const DeviceOptions& options, const VariantListener& on_variant = {});

// Like make_device(), but also runs the device's self-check.
std::unique_ptr<Device> open_device(const DeviceOptions& options);

}  // namespace fluister
