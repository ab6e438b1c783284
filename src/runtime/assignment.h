#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace fluister {

// Which device does what. It follows from remembered timings, never from who is idle, so a rerun gives the same text.
struct Assignment {
  static constexpr int kShares = 16;

  std::string main;  // Decodes, and encodes the windows that are not the side's.
  std::string side;  // Only encodes. Empty if there is none.
  int side_share = 0;
  bool side_starts = false;  // The first window of a recording goes alone, so it is for the faster encoder.

  // `window_index` counts the windows of a recording. The side's are spread evenly.
  bool is_for_side(std::int64_t window_index) const;

  bool operator==(const Assignment&) const = default;
};

// For devices that were named, with a share from 0 to 1 for cpu. Throws if that would take three devices.
Assignment assign_by_name(const std::string& encoder, const std::string& decoder, double cpu_share);

// A device, and the time that a window takes it.
struct Contender {
  std::string name;
  double encode_time = 0;
  double decode_time = 0;
  bool is_gpu = false;
  bool shares_memory = true;
  std::uint64_t memory = 0;  // 0: unknown.
  int value_bytes = 1;
};

// In bytes, at one byte for a value.
struct MemoryNeeds {
  double whole_model = 0;
  double encoder = 0;
  std::optional<double> free;  // Of the system.
};

// The first of `contenders` is cpu.
Assignment assign_by_speed(std::span<const Contender> contenders, const MemoryNeeds& needs);

// The fastest at one half of the model that has room for it, whatever the other half's device.
const Contender& fastest_at(double Contender::*time, std::span<const Contender> contenders, const MemoryNeeds& needs);

// At encoding, however slow it is. Null if none has room.
const Contender* fastest_gpu(std::span<const Contender> contenders, const MemoryNeeds& needs);

// Timings are noisy, and a second device costs memory and a slower start.
inline constexpr double kMinGain = 1.25;

}  // namespace fluister
