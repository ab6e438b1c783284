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

// The precision of the matmuls with the model's weights.
enum class Precision { int8, float16, bfloat16, float32 };

inline constexpr std::array kPrecisions = {Precision::int8, Precision::float16, Precision::bfloat16,
                                           Precision::float32};

constexpr std::string_view precision_name(Precision precision) {
  constexpr std::array kNames = {"int8", "float16", "bfloat16", "float32"};
  return kNames[static_cast<int>(precision)];
}

FLUISTER_API Precision parse_precision(std::string_view text);

inline constexpr int kMaxThreads = 256;

// The device name that selects the fastest one or two devices that are known to compute correctly. Where there is no
// model to test with, it means "cpu".
inline constexpr std::string_view kAutomaticDevice = "auto";

struct DeviceOptions {
  std::string name{kAutomaticDevice};  // "auto", one of device_names(), or a numbered GPU such as "vulkan:1".
  std::optional<Precision> precision;  // None: the fastest precision that the device supports.
  int threads = 0;                     // 0: one per physical core that this process may use. At most kMaxThreads.
  // portable, avx2, avx512, avx-vnni, avx512-vnni, neon, neon-dot or neon-i8mm. Empty: the best that this CPU has.
  std::string instruction_set;

  // The helper program in which devices are tested, so that a driver's crash or hang only causes an error. It is
  // `fluister`, or any program that calls run_device_helper(). If the path is empty or the program cannot be started,
  // devices are tested in this process.
  std::filesystem::path helper;
  double timeout_seconds = 30;  // The time limit for each step of a test in the helper.

  // Only for a device for which takes_settings() is true. docs/gpus.md and docs/onnx-runtime.md list the keys.
  std::map<std::string, std::string> settings;
  // Whether a software driver, which emulates a GPU on the CPU, may be used. "auto" never chooses one.
  bool allows_software = true;
  // The folder for compiled kernels and tuning results. None: the Model's cache folder, or default_cache_folder() if
  // there is no Model. Empty: cache nothing.
  std::optional<std::filesystem::path> cache_folder;
};

// Parses `text` as KEY=VALUE and adds it to `options.settings`.
FLUISTER_API void add_device_setting(DeviceOptions& options, std::string_view text);

// $FLUISTER_CACHE, or else the folder "fluister" in $XDG_CACHE_HOME or ~/.cache. Empty if none of these is set.
FLUISTER_API std::filesystem::path default_cache_folder();

enum class DeviceKind { cpu, gpu, software_gpu, npu };

// Describes a device that has been started, with the settings that it actually uses.
struct DeviceInfo {
  std::string name;
  std::string hardware;
  std::string instruction_set;  // For vulkan and opencl, the kernel variants in use.
  Precision precision = Precision::int8;
  int threads = 1;
  std::string library;  // The name and version of the vendor library that does the work, if any.
  std::string driver;   // The driver's version, if the device has a driver.

  DeviceKind kind = DeviceKind::cpu;
  bool shares_memory = true;  // Whether the device shares memory with the CPU.
  std::uint64_t memory = 0;   // The bytes of memory that a GPU can use. 0 if unknown.
  bool has_next = false;      // Whether there is a GPU with the next number.
  // For each key of DeviceOptions::settings that selects a kernel variant, the variants that the device can run.
  std::map<std::string, std::vector<std::string>> variants;
  // Whether the device would recompile for each audio length, and therefore gets only full 30 s windows.
  bool has_fixed_shapes = false;
};

// Starts the device as a Model would, including its self-check. Throws if the device cannot be used.
FLUISTER_API DeviceInfo probe_device(const DeviceOptions& options, const Cancellation* cancellation = nullptr);

}  // namespace fluister
