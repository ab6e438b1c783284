#include "engine/station.h"

#include "backends/devices.h"
#include "engine/batch_size.h"
#include "engine/padding_trial.h"
#include "engine/weight_cache.h"

namespace fluister {
namespace {

constexpr const char* kMayFreezePadding = "may freeze padding";

// The verdict is kept as a part that is there or not.
void judge_frozen_padding(const LoadedModel& model, Network& network, WeightCache& cache, const ModelOptions& options) {
  const auto note = [&](std::string_view text) {
    if (options.on_note) options.on_note(text);
  };
  if (!has_passed_the_gate(cache.fingerprint())) {
    note("Testing whether this model gives the same words with frozen padding, which makes short clips faster.");
    if (!passes_padding_trial(model, network, options.cancellation)) {
      return note("It does not, so it will use full padding.");
    }
    note("It does.");
  }
  network.keep_frozen_padding(cache.parts(), options.cancellation);
  cache.parts()[kMayFreezePadding] = {};
}

}  // namespace

Station::Station(const LoadedModel& model, const Checkpoint& checkpoint, const ModelOptions& options)
    : device(open_device(options.device)),
      batch_windows(choose_batch_size(ModelCosts(checkpoint.dimensions, device->value_sizes()), device->info().threads,
                                      options.max_memory, free_memory())) {
  WeightCache cache(checkpoint, *device, options);
  prepared_file = cache.take_file();
  network = std::make_unique<Network>(checkpoint, *device, cache.parts(), options.cancellation);
  if (options.on_trace) {
    for (const std::string& line : network->trace()) options.on_trace(line);
  }
  if (!prepared_file && !device->prepared_format().empty()) judge_frozen_padding(model, *network, cache, options);
  may_freeze_padding = cache.parts().contains(kMayFreezePadding);
  cache.keep();
  prepared_path = cache.path();
}

}  // namespace fluister
