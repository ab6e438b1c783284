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
  std::string_view name;  // ONNX Runtime's.
  Hardware hardware;
  std::string_view packages;       // For pip.
  std::string_view plugin_folder;  // In those packages. Empty if the runtime itself has the provider.
  std::string_view plugin_file;
  std::string_view options;        // KEY=VALUE, with spaces between.
  bool compiles = false;           // Into something that it can load again.
  bool is_directml = false;        // Its file is no plug-in, but a library that the runtime calls.
  bool lacks_int8 = false;         // It has no kernels for steps of 16 bits.
  bool has_numbered_gpus = false;  // A number after the device's name, as in "directml:1", selects a GPU.
};

inline constexpr std::string_view kCpuDevice = "onnx:cpu";
inline constexpr std::string_view kDirectMlDevice = "directml";
inline constexpr std::string_view kCudaDevice = "cuda";

std::span<const Provider> providers();

// "onnx:" and a path with a slash is the plug-in in that file, of which nothing else is known.
const Provider* find_provider(std::string_view device);
std::optional<std::string> plugin_path_in(std::string_view device);

}  // namespace fluister::onnx
