#include "engine/station.h"

#include <algorithm>

#include "backends/devices.h"
#include "base/errors.h"
#include "engine/batch_size.h"
#include "engine/padding_trial.h"
#include "engine/shortcuts.h"
#include "engine/weight_cache.h"

namespace fluister {
namespace {

constexpr const char* kMayFreezePadding = "may freeze padding";
constexpr const char* kPaddingUntested = "padding untested";

// The verdict is kept as a part that is there or not.
void judge_frozen_padding(const ModelDescription& model, Network& network, WeightCache& cache,
                          const ModelOptions& options) {
  if (!shortcuts_proven_for(cache.fingerprint()).frozen_silence) {
    say(options.on_note,
        "Testing whether this model gives the same words with frozen padding, which makes short clips faster.");
    if (!passes_padding_trial(model, network, options.cancellation)) {
      return say(options.on_note, "It does not, so it will use full padding.");
    }
    say(options.on_note, "It does.");
  }
  network.keep_frozen_padding(cache.parts(), options.cancellation);
  cache.parts()[kMayFreezePadding] = {};
}

int batch_size_on(const Device& device, const Dimensions& dimensions, std::uint64_t max_memory) {
  const DeviceInfo& info = device.info();
  const ModelCosts costs(dimensions, device.value_sizes());
  if (info.kind == DeviceKind::cpu) return choose_batch_size(costs, info.threads, max_memory, free_memory());
  // A GPU gains nothing from the host's threads. One that is too small for the whole model may still encode.
  const int windows = choose_batch_size(costs, 1, max_memory, free_memory());
  if (info.memory == 0) return windows;
  const double room =
      (static_cast<double>(info.memory) - costs.fixed_memory()) / costs.window_memory(kHypothesesPerSeat);
  return static_cast<int>(std::clamp<double>(room, 1, windows));
}

}  // namespace

Station::Station(const ModelDescription& model, const Checkpoint& checkpoint, const ModelOptions& options)
    : device(open_device(options.device)),
      batch_windows(batch_size_on(*device, checkpoint.dimensions, options.max_memory)) {
  load(model, checkpoint, options);
  // Preparing may have run every graph, and a GPU is to hold only those that it is given.
  if (prepared_file || prepared_path.empty() || device->info().kind == DeviceKind::cpu) return;
  network.reset();
  load(model, checkpoint, options);
}

std::unique_lock<std::mutex> Station::take_turn() {
  const std::lock_guard next(next_in_line_);
  return std::unique_lock(in_use_);
}

void Station::load(const ModelDescription& model, const Checkpoint& checkpoint, const ModelOptions& options) {
  WeightCache cache(checkpoint, *device, options);
  prepared_file = cache.take_file();
  const BestPadding padding =
      shortcuts_proven_for(cache.fingerprint()).frozen_silence ? BestPadding::silence : BestPadding::zeros;
  network = std::make_unique<Network>(checkpoint, *device, cache.parts(), options.cancellation, padding);
  if (!prepared_file && !device->prepared_format().empty()) {
    try {
      judge_frozen_padding(model, *network, cache, options);
    } catch (const Error& error) {
      // It may still have room for one half of the model.
      if (error.kind() != ErrorKind::out_of_memory || device->info().kind == DeviceKind::cpu) throw;
      cache.parts()[kPaddingUntested] = {};
    }
  }
  may_freeze_padding = cache.parts().contains(kMayFreezePadding);
  cache.keep();
  prepared_path = cache.path();
  if (cache.parts().contains(kPaddingUntested) && (prepared_file || prepared_path.empty())) {
    say(options.on_note, "{} had no room to test frozen padding, so it uses full padding.{}", name(),
        prepared_file ? fmt::format(" Remove {} to try again.", prepared_path.string()) : "");
  }
}

}  // namespace fluister
