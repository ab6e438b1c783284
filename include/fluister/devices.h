#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/cancellation.h"
#include "fluister/device_options.h"
#include "fluister/export.h"

// Lists devices, checks that they compute correctly, and measures their speed.
namespace fluister {

// The name and version of the operating system's kernel, such as "Linux 6.1.0".
FLUISTER_API std::string system_version();

// The names of all devices that this release knows, whether or not they work on this machine. The last one is
// "reference", which is very slow.
FLUISTER_API std::vector<std::string> device_names();

// Whether the device takes DeviceOptions::settings, as vulkan, opencl and the ONNX Runtime devices do. Throws if the
// name is unknown.
FLUISTER_API bool takes_settings(std::string_view name);

// Whether the device is an NPU. An NPU runs only the encoder and leaves the decoder to cpu, unless it is named as the
// decoder device.
FLUISTER_API bool only_encodes(std::string_view name);

// Calls `visit` for each of device_names(), with a copy of `options` that has that name. `visit` should return
// DeviceInfo::has_next. If it returns true, the GPU with the next number is visited too.
FLUISTER_API void for_each_device(const DeviceOptions& options, const std::function<bool(const DeviceOptions&)>& visit);

struct DeviceStatus {
  DeviceInfo info;     // If the device did not start, only the name is set.
  std::string reason;  // Why the device cannot be used, and how to fix that. Empty if it is usable.

  bool usable() const { return reason.empty(); }
};

// Probes each device with `options`, whose name is ignored.
FLUISTER_API std::vector<DeviceStatus> list_devices(const DeviceOptions& options = {},
                                                    const Cancellation* cancellation = nullptr);

// Like list_devices(), but passes on each device as soon as it is probed. A GPU driver can take a minute to start.
FLUISTER_API void probe_each_device(const DeviceOptions& options, const Cancellation* cancellation,
                                    const std::function<void(const DeviceStatus&)>& on_device);

// The devices that "auto" picks from the cached device benchmarks.
struct AutomaticChoice {
  std::vector<std::string> encoders;  // One device, or two that share the windows.
  std::string decoder;
  bool has_untested_devices = false;  // A later benchmark may still change the choice.
};

// Returns what "auto" would pick now for the model at `model`. It starts no device, and ignores the name in `options`.
FLUISTER_API AutomaticChoice automatic_choice(const std::filesystem::path& model, const DeviceOptions& options = {});

// One comparison with the reference device.
struct Check {
  std::string subject;  // An op, a graph, or "transcript".
  std::string name;
  double error = 0;  // Infinite if the result was NaN or missing.
  double allowed = 0;
  std::string detail;  // What went wrong, if the numbers do not show it.

  bool passed() const { return error <= allowed; }
};

struct VerifyOptions {
  // Also checks this model's graphs, and its transcript of a built-in clip.
  std::optional<std::filesystem::path> model;
  std::function<void(double fraction)> on_progress;
  const Cancellation* cancellation = nullptr;
  bool only_small_shapes = false;  // Keeps the run short enough for an emulator.
};

struct Verification {
  DeviceInfo device;
  std::vector<Check> checks;
};

// Compares a device with the reference device. This takes seconds, or minutes with a large model. Throws if the device
// cannot be started or the model cannot be read. A device that computes wrong results, fails later, or crashes or hangs
// in the helper process produces failed checks instead.
FLUISTER_API Verification verify_device(const DeviceOptions& device, const VerifyOptions& options = {});

struct OpTiming {
  std::string op;
  std::string shape;
  double seconds = 0;  // The time of the fastest run, including the copies to and from the device.
  double multiply_adds = 0;
  std::string kernel;
};

// Times `op`, or every op if `op` is empty, at the shapes of whisper-small. Takes about a second for each shape.
FLUISTER_API std::vector<OpTiming> benchmark_ops(const DeviceOptions& device, std::string_view op = {},
                                                 const Cancellation* cancellation = nullptr);

// The path of the `fluister` program that was installed with this shared library, for use as DeviceOptions::helper.
// Empty if there is none.
FLUISTER_API std::filesystem::path installed_helper();

// To serve as DeviceOptions::helper, a program must call run_device_helper() at once when this flag is its only
// argument, and exit with the result.
inline constexpr std::string_view kDeviceHelperFlag = "--device-helper";
FLUISTER_API int run_device_helper();

}  // namespace fluister
