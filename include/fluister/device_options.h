#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "fluister/cancellation.h"

namespace fluister {

// Of the products of weights.
enum class Precision { int8, float16, bfloat16, float32 };

inline constexpr std::array kPrecisions = {Precision::int8, Precision::float16, Precision::bfloat16,
                                           Precision::float32};

constexpr std::string_view precision_name(Precision precision) {
  constexpr std::array kNames = {"int8", "float16", "bfloat16", "float32"};
  return kNames[static_cast<int>(precision)];
}

inline constexpr int kMaxThreads = 256;

// For each of a model's graphs, the fastest device that is known to compute correctly. Without a model it is "cpu".
inline constexpr std::string_view kAutomaticDevice = "auto";

struct DeviceOptions {
  std::string name{kAutomaticDevice};  // Or one of device_names().
  std::optional<Precision> precision;  // None: the fastest that the device has.
  int threads = 0;                     // 0: the physical cores that this process may use. At most kMaxThreads.
  // portable, avx2, avx512, avx-vnni, avx512-vnni, neon, neon-dot or neon-i8mm. Empty: the best that this CPU has.
  std::string instruction_set;

  // A program in which devices are tested, so that a driver's crash or hang is only an error: `fluister`, or one that
  // calls run_device_helper(). If it is empty or cannot be started, they are tested in this process.
  std::filesystem::path helper;
  double timeout_seconds = 30;  // For each step of a test in the helper.
};

// What really runs.
struct DeviceInfo {
  std::string name;
  std::string hardware;
  std::string instruction_set;
  Precision precision = Precision::int8;
  int threads = 1;
  std::string library;  // Name and version of another maker's code that does the work, if any does.
  std::string driver;   // Its version, if there is one.
};

// Starts the device as a Model would, self-check included, and throws if it cannot be used.
DeviceInfo probe_device(const DeviceOptions& options, const Cancellation* cancellation = nullptr);

}  // namespace fluister
