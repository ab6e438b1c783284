#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "fluister/device_options.h"

// The devices that run through ONNX Runtime, and all that differs between them.
namespace fluister::onnx {

enum class Hardware { cpu, gpu, npu, gpu_or_cpu, any };

struct Provider {
  std::string_view device;
  std::string_view name;  // ONNX Runtime's name for the provider.
  Hardware hardware;
  std::string_view packages;       // The pip packages that supply it.
  std::string_view plugin_folder;  // Within those packages. Empty if the provider is built into the runtime.
  std::string_view plugin_file;
  std::string_view options;        // Default options: KEY=VALUE, separated by spaces.
  bool compiles = false;           // Whether it can save a compiled model and load it again.
  bool is_directml = false;        // Its file is not a plug-in, but a library that the runtime calls.
  bool lacks_int8 = false;         // It has no kernels for activations that are quantized to 16 bits.
  bool has_numbered_gpus = false;  // A number after the device's name, as in "directml:1", selects a GPU.
};

inline constexpr std::string_view kCpuDevice = "onnx:cpu";
inline constexpr std::string_view kDirectMlDevice = "directml";
inline constexpr std::string_view kCudaDevice = "cuda";

std::span<const Provider> providers();

// Returns null if `device` is not a provider. The name "onnx:PATH", where the path has a slash, means the plug-in in
// that file.
const Provider* find_provider(std::string_view device);
std::optional<std::string> plugin_path_in(std::string_view device);

}  // namespace fluister::onnx
