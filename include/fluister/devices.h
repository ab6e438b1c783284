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

// Which devices there are, whether they compute correctly, and how fast.
namespace fluister {

// All that this release knows, usable here or not. The last is "reference", which is very slow.
FLUISTER_API std::vector<std::string> device_names();

// Whether it is vulkan, opencl or one of ONNX Runtime's. Throws if there is no such name.
FLUISTER_API bool takes_settings(std::string_view name);

// Whether it is an NPU, which leaves decoding to cpu unless it is named as the decoder.
FLUISTER_API bool only_encodes(std::string_view name);

// Calls `visit` with `options` for each of those. If it returns true, as DeviceInfo::has_next tells, the GPU with the
// next number follows.
FLUISTER_API void for_each_device(const DeviceOptions& options, const std::function<bool(const DeviceOptions&)>& visit);

struct DeviceStatus {
  DeviceInfo info;     // Of a device that did not start, only the name is known.
  std::string reason;  // Why it cannot be used, and the cure.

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
  double error = 0;  // Infinite if a result was not a number, or there was none.
  double allowed = 0;
  std::string detail;  // What went wrong, where the numbers do not say it.

  bool passed() const { return error <= allowed; }
};

struct VerifyOptions {
  std::optional<std::filesystem::path> model;  // Also check this model's graphs, and its text for a built-in clip.
  std::function<void(double fraction)> on_progress;
  const Cancellation* cancellation = nullptr;
  bool only_small_shapes = false;  // For an emulator.
};

struct Verification {
  DeviceInfo device;
  std::vector<Check> checks;
};

// Takes seconds, and with a large model minutes. It throws if the device cannot be started or the model cannot be
// read; a device that computes wrongly, fails later, or crashes or hangs in a helper gives checks that do not pass.
FLUISTER_API Verification verify_device(const DeviceOptions& device, const VerifyOptions& options = {});

struct OpTiming {
  std::string op;
  std::string shape;
  double seconds = 0;  // Of the best run, with the copies to and from the device.
  double multiply_adds = 0;
  std::string kernel;
};

// Times `op`, or every op if that is empty, at the shapes of whisper-small. Takes a second or so for each shape.
FLUISTER_API std::vector<OpTiming> benchmark_ops(const DeviceOptions& device, std::string_view op = {},
                                                 const Cancellation* cancellation = nullptr);

// The program `fluister` that was installed with this shared library, for DeviceOptions::helper. Empty if there is
// none.
FLUISTER_API std::filesystem::path installed_helper();

// A program whose only argument is this flag must call the function at once, and exit with its result.
inline constexpr std::string_view kDeviceHelperFlag = "--device-helper";
FLUISTER_API int run_device_helper();

}  // namespace fluister
