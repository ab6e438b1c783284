#include "runtime/assignment.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends/devices.h"
#include "base/errors.h"

namespace fluister {
namespace {

constexpr int kShares = Assignment::kShares;
// What a GPU, and what a second device, must each gain at least. They work beside the CPU, so noise costs little.
constexpr double kMinGainBeside = 1.05;

bool has_room(const Contender& device, double bytes, double others_bytes, const MemoryNeeds& needs) {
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
    fail(ErrorKind::invalid_argument, "cpu can have no share beside both {} and {}. Let one of them do both halves.",
         encoder, decoder);
  }
  return {decoder, encoder, kShares - share, share <= kShares / 2};
}

const Contender& fastest_at(double Contender::*time, std::span<const Contender> contenders, const MemoryNeeds& needs) {
  const bool encodes = time == &Contender::encode_time;
  const Contender* best = &contenders.front();
  for (const Contender& one : contenders) {
    const bool fits = encodes ? has_room(one, needs.encoder, needs.whole_model, needs)
                              : has_room(one, needs.whole_model, needs.whole_model, needs);
    if (fits && one.*time * kMinGain < contenders.front().*time && one.*time < best->*time) best = &one;
  }
  return *best;
}

const Contender* fastest_gpu(std::span<const Contender> contenders, const MemoryNeeds& needs) {
  const Contender* best = nullptr;
  for (const Contender& one : contenders) {
    const bool fits = one.is_gpu && has_room(one, needs.encoder, needs.whole_model, needs);
    if (fits && (best == nullptr || one.encode_time < best->encode_time)) best = &one;
  }
  return best;
}

Assignment assign_by_speed(std::span<const Contender> contenders, const MemoryNeeds& needs) {
  // Those that need the same cores take turns.
  std::vector<Contender> on_cores;
  std::copy_if(contenders.begin(), contenders.end(), std::back_inserter(on_cores),
               [](const Contender& one) { return !one.is_gpu; });
  const Contender& encoder = fastest_at(&Contender::encode_time, on_cores, needs);
  const Contender& decoder = fastest_at(&Contender::decode_time, on_cores, needs);
  Assignment best = assign_by_name(encoder.name, decoder.name, 0);
  double least = encoder.encode_time + decoder.decode_time;

  const auto consider = [&](const Contender& main, const Contender& side, int share) {
    // The first window must be left for the faster encoder.
    if (share == kShares && side.encode_time >= main.encode_time) return;
    const double aside = static_cast<double>(share) / kShares;
    const double time = std::max(aside * side.encode_time, (1 - aside) * main.encode_time + main.decode_time) *
                        std::pow(kMinGainBeside, share > 0 ? 2 : 1);
    if (time >= least) return;
    least = time;
    best = {main.name, share > 0 ? side.name : "", share, share > 0 && side.encode_time < main.encode_time};
  };
  const Contender& cpu = contenders.front();
  for (const Contender& gpu : contenders) {
    if (!gpu.is_gpu) continue;
    if (has_room(gpu, needs.whole_model, 0, needs)) consider(gpu, cpu, 0);
    for (int share = 1; share <= kShares; ++share) {
      if (has_room(gpu, needs.whole_model, needs.whole_model, needs)) consider(gpu, cpu, share);
      if (has_room(gpu, needs.encoder, needs.whole_model, needs)) consider(cpu, gpu, share);
    }
  }
  return best;
}

}  // namespace fluister
