#include "engine/station.h"

#include <algorithm>

#include "backends/devices.h"
#include "base/errors.h"
#include "engine/batch_size.h"
#include "engine/model_description.h"
#include "engine/weight_cache.h"

namespace fluister {
namespace {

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
  const BestPadding padding = model.proven.frozen_silence ? BestPadding::silence : BestPadding::zeros;
  network = std::make_unique<Network>(checkpoint, *device, cache.parts(), options.cancellation, padding);
  const bool wants_frozen_padding = model.proven.frozen_silence && !device->prepared_format().empty();
  if (wants_frozen_padding && !prepared_file) {
    try {
      network->keep_frozen_padding(cache.parts(), options.cancellation);
    } catch (const Error& error) {
      // It may still have room for the encoder or the decoder alone.
      if (error.kind() != ErrorKind::out_of_memory || device->info().kind == DeviceKind::cpu) throw;
    }
  }
  // Having the padding is not enough: a file of packed weights may hold it for a model that it harms.
  may_freeze_padding = wants_frozen_padding && network->has_frozen_padding();
  cache.keep();
  prepared_path = cache.path();
  if (wants_frozen_padding && !may_freeze_padding && (prepared_file || prepared_path.empty())) {
    say(options.on_note, "{} had no room to compute frozen padding, so it uses full padding.{}", name(),
        prepared_file ? fmt::format(" Remove {} to try again.", prepared_path.string()) : "");
  }
}

}  // namespace fluister
