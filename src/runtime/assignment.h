#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace fluister {

// Says which device encodes and which decodes. The main device decodes every window. An optional side device encodes a
// fixed share of the windows in parallel, and the main device encodes the rest.
//
// Devices round differently, so the text can depend on which one encodes a window. The assignment therefore follows
// from cached benchmarks and the window's index, never from which device is idle. A rerun then gives the same text.
struct Assignment {
  static constexpr int kShares = 16;

  std::string main;  // Decodes, and encodes the windows that `side` does not.
  std::string side;  // Only encodes. Empty if there is no side device.
  // The number of windows, out of every kShares, that `side` encodes.
  int side_share = 0;
  // Whether `side` encodes a recording's first window. Nothing overlaps with that window, so it goes to the faster
  // encoder.
  bool side_starts = false;

  // Whether `side` encodes this window of a recording. The side device's windows are spread evenly.
  bool is_for_side(std::int64_t window_index) const;

  bool operator==(const Assignment&) const = default;
};

// Returns the assignment for named devices, with cpu encoding `cpu_share` (0 to 1) of the windows. Throws if that would
// need three devices.
Assignment assign_by_name(const std::string& encoder, const std::string& decoder, double cpu_share);

// A device's time for one window, and what limits its memory.
struct DeviceCosts {
  std::string name;
  double encode_time = 0;
  double decode_time = 0;
  bool is_gpu = false;
  bool shares_memory = true;
  std::uint64_t memory = 0;  // In bytes, or 0 if unknown.
  int value_bytes = 1;
};

// Sizes in bytes at int8. Multiply by DeviceCosts::value_bytes for another precision.
struct MemoryNeeds {
  double whole_model = 0;
  double encoder = 0;
  std::optional<double> free;  // Free system memory, if known.
};

// Returns the assignment with the lowest time per window that fits in memory. The first of `devices` must be cpu.
Assignment assign_by_speed(std::span<const DeviceCosts> devices, const MemoryNeeds& needs);

// Returns the device with the lowest `time`, which selects the encoder or the decoder, among those with enough memory.
// The first of `devices` is cpu, and another device must beat it by kMinGain.
const DeviceCosts& fastest_at(double DeviceCosts::*time, std::span<const DeviceCosts> devices,
                              const MemoryNeeds& needs);

// Returns the GPU that encodes fastest, even if cpu is faster. Returns null if no GPU has enough memory.
const DeviceCosts* fastest_gpu(std::span<const DeviceCosts> devices, const MemoryNeeds& needs);

// The speed-up that another device needs to replace cpu for the encoder or the decoder. The margin is large because
// timings are noisy, and a second device costs memory and start-up time.
inline constexpr double kMinGain = 1.25;

}  // namespace fluister
