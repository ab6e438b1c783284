#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/cancellation.h"
#include "fluister/export.h"

namespace fluister {

// Of the products of weights.
enum class Precision { int8, float16, bfloat16, float32 };

inline constexpr std::array kPrecisions = {Precision::int8, Precision::float16, Precision::bfloat16,
                                           Precision::float32};

constexpr std::string_view precision_name(Precision precision) {
  constexpr std::array kNames = {"int8", "float16", "bfloat16", "float32"};
  return kNames[static_cast<int>(precision)];
}

FLUISTER_API Precision parse_precision(std::string_view text);

inline constexpr int kMaxThreads = 256;

// The fastest one or two devices that are known to compute correctly. Without a model it is "cpu".
inline constexpr std::string_view kAutomaticDevice = "auto";

struct DeviceOptions {
  std::string name{kAutomaticDevice};  // Or one of device_names(), or a further GPU such as "vulkan:1".
  std::optional<Precision> precision;  // None: the fastest that the device has.
  int threads = 0;                     // 0: the physical cores that this process may use. At most kMaxThreads.
  // portable, avx2, avx512, avx-vnni, avx512-vnni, neon, neon-dot or neon-i8mm. Empty: the best that this CPU has.
  std::string instruction_set;

  // A program in which devices are tested, so that a driver's crash or hang is only an error: `fluister`, or one that
  // calls run_device_helper(). If it is empty or cannot be started, they are tested in this process.
  std::filesystem::path helper;
  double timeout_seconds = 30;  // For each step of a test in the helper.

  // For a device that takes_settings(): docs/gpus.md and docs/onnx-runtime.md list the keys.
  std::map<std::string, std::string> settings;
  // Whether a driver that only imitates a GPU on the CPU may be used. "auto" never does.
  bool allows_software = true;
  // Where compiled kernels and tunings are kept. None: default_cache_folder(), or a Model's own. Empty: nowhere.
  std::optional<std::filesystem::path> cache_folder;
};

// Adds KEY=VALUE to its settings.
FLUISTER_API void add_device_setting(DeviceOptions& options, std::string_view text);

// FLUISTER_CACHE, or else "fluister" in XDG_CACHE_HOME or ~/.cache. Empty if none of those is set.
FLUISTER_API std::filesystem::path default_cache_folder();

enum class DeviceKind { cpu, gpu, software_gpu, npu };

// What really runs.
struct DeviceInfo {
  std::string name;
  std::string hardware;
  std::string instruction_set;  // Of vulkan and opencl: the variants in use.
  Precision precision = Precision::int8;
  int threads = 1;
  std::string library;  // Name and version of another maker's code that does the work, if any does.
  std::string driver;   // Its version, if there is one.

  DeviceKind kind = DeviceKind::cpu;
  bool shares_memory = true;  // With the CPU.
  std::uint64_t memory = 0;   // The bytes that a GPU can use. 0 if it does not say.
  bool has_next = false;      // Whether there is a GPU with the next number.
  // For each key of DeviceOptions::settings that names a variant, those that it can run.
  std::map<std::string, std::vector<std::string>> variants;
  bool has_fixed_shapes = false;  // It would compile anew for each length of audio, so it gets whole windows.
};

// Starts the device as a Model would, self-check included, and throws if it cannot be used.
FLUISTER_API DeviceInfo probe_device(const DeviceOptions& options, const Cancellation* cancellation = nullptr);

}  // namespace fluister
