#include "runtime/approximations.h"

#include "base/errors.h"

namespace fluister {

Approximations choose_approximations(const Approximations& proven, const Dispatcher::Status& devices,
                                     const TranscribeOptions& options) {
  const Approximations defaults = options.sequential ? Approximations{} : proven;
  const bool frozen_padding = options.padding == Padding::automatic
                                  ? defaults.frozen_padding && devices.limits.has_frozen_padding
                                  : options.padding == Padding::frozen && !devices.needs_whole_windows();
  const bool merging = options.merging == Merging::automatic ? defaults.merging : options.merging == Merging::on;
  return {.frozen_padding = frozen_padding,
          .merging = merging && devices.limits.can_merge_frames,
          .beam_pruning = options.beam_pruning == BeamPruning::automatic ? defaults.beam_pruning
                                                                         : options.beam_pruning == BeamPruning::on,
          .silent_padding = defaults.silent_padding};
}

void warn_of_unavailable_approximations(const Dispatcher::Status& devices, const TranscribeOptions& options) {
  if (options.padding == Padding::frozen && devices.needs_whole_windows()) {
    say(options.on_warning,
        "The padding is full, not frozen: this device would have to compile the model again for each length.");
  }
  if (options.merging == Merging::on && !devices.limits.can_merge_frames) {
    say(options.on_warning, "Frames are not merged: only the devices cpu and cpu:ruy can do that, at int8.");
  }
}

}  // namespace fluister
