#include "runtime/assignment.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends/devices.h"
#include "base/errors.h"

namespace fluister {
namespace {

constexpr int kShares = Assignment::kShares;
// A GPU is chosen if it is at least 5% faster than the CPU, and both together if that gains another 5%. The margin can
// be small: a GPU does not compete for the CPU's cores, so a wrong choice due to timing noise costs little.
constexpr double kMinGpuGain = 1.05;

bool has_memory_for(const DeviceCosts& device, double bytes, double others_bytes, const MemoryNeeds& needs) {
  if (!device.is_gpu) return true;
  bytes *= device.value_bytes;
  if (device.memory != 0 && static_cast<double>(device.memory) < bytes) return false;
  return !needs.free || (device.shares_memory ? bytes : 0) + others_bytes <= *needs.free;
}

}  // namespace

bool Assignment::is_for_side(std::int64_t window_index) const {
  return (window_index * side_share + (side_starts ? kShares - 1 : 0)) % kShares + side_share >= kShares;
}

Assignment assign_by_name(const std::string& encoder, const std::string& decoder, double cpu_share) {
  const int share = encoder == kOwnDevice ? 0 : static_cast<int>(std::lround(cpu_share * kShares));
  if (share == kShares) return assign_by_name(std::string(kOwnDevice), decoder, 0);
  if (encoder == decoder) {
    return {decoder, share > 0 ? std::string(kOwnDevice) : "", share, share > kShares / 2};
  }
  if (share > 0 && decoder != kOwnDevice) {
    fail(ErrorKind::invalid_argument,
         "cpu cannot share the encoding while both {} and {} are in use. Use one of them for both the encoder and the "
         "decoder.",
         encoder, decoder);
  }
  return {decoder, encoder, kShares - share, share <= kShares / 2};
}

const DeviceCosts& fastest_at(double DeviceCosts::*time, std::span<const DeviceCosts> devices,
                              const MemoryNeeds& needs) {
  const bool encodes = time == &DeviceCosts::encode_time;
  const DeviceCosts* best = &devices.front();
  for (const DeviceCosts& one : devices) {
    const bool fits = encodes ? has_memory_for(one, needs.encoder, needs.whole_model, needs)
                              : has_memory_for(one, needs.whole_model, needs.whole_model, needs);
    if (fits && one.*time * kMinGain < devices.front().*time && one.*time < best->*time) best = &one;
  }
  return *best;
}

const DeviceCosts* fastest_gpu(std::span<const DeviceCosts> devices, const MemoryNeeds& needs) {
  const DeviceCosts* best = nullptr;
  for (const DeviceCosts& one : devices) {
    const bool fits = one.is_gpu && has_memory_for(one, needs.encoder, needs.whole_model, needs);
    if (fits && (best == nullptr || one.encode_time < best->encode_time)) best = &one;
  }
  return best;
}

Assignment assign_by_speed(std::span<const DeviceCosts> devices, const MemoryNeeds& needs) {
  // Devices that run on the CPU's cores cannot work in parallel, so their times add up.
  std::vector<DeviceCosts> on_cores;
  std::copy_if(devices.begin(), devices.end(), std::back_inserter(on_cores),
               [](const DeviceCosts& one) { return !one.is_gpu; });
  const DeviceCosts& encoder = fastest_at(&DeviceCosts::encode_time, on_cores, needs);
  const DeviceCosts& decoder = fastest_at(&DeviceCosts::decode_time, on_cores, needs);
  Assignment best = assign_by_name(encoder.name, decoder.name, 0);
  double best_time = encoder.encode_time + decoder.decode_time;

  const auto consider = [&](const DeviceCosts& main, const DeviceCosts& side, int share) {
    // A slower side device must not take every window, because the first one goes to the faster encoder.
    if (share == kShares && side.encode_time >= main.encode_time) return;
    const double side_fraction = static_cast<double>(share) / kShares;
    const double time =
        std::max(side_fraction * side.encode_time, (1 - side_fraction) * main.encode_time + main.decode_time) *
        std::pow(kMinGpuGain, share > 0 ? 2 : 1);
    if (time >= best_time) return;
    best_time = time;
    best = {main.name, share > 0 ? side.name : "", share, share > 0 && side.encode_time < main.encode_time};
  };
  const DeviceCosts& cpu = devices.front();
  for (const DeviceCosts& gpu : devices) {
    if (!gpu.is_gpu) continue;
    if (has_memory_for(gpu, needs.whole_model, 0, needs)) consider(gpu, cpu, 0);
    for (int share = 1; share <= kShares; ++share) {
      if (has_memory_for(gpu, needs.whole_model, needs.whole_model, needs)) consider(gpu, cpu, share);
      if (has_memory_for(gpu, needs.encoder, needs.whole_model, needs)) consider(cpu, gpu, share);
    }
  }
  return best;
}

}  // namespace fluister
