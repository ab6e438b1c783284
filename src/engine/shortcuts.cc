#include "engine/shortcuts.h"

#include <array>

#include "base/errors.h"
#include "engine/dispatcher.h"
#include "engine/loaded_model.h"
#include "engine/model_identity.h"

namespace fluister {
namespace {

struct MeasuredModel {
  std::uint64_t fingerprint;
  std::uint64_t thorough_fingerprint;
  ProvenShortcuts shortcuts;
};

// openai's multilingual tiny, base and small.
constexpr std::array<MeasuredModel, 3> kMeasuredModels = {{
    {0x255b01b91364b143, 0xc1e6ab798258cae9, {.frozen_silence = true, .beam_pruning = true}},
    {0xcd074b57546e7242, 0x4f14f46e9ac5186e, {.frozen_silence = true, .merging = true, .beam_pruning = true}},
    {0x77b811d4babe75af, 0xbad98fe60f9bd0ab, {.frozen_silence = true, .merging = true, .beam_pruning = true}},
}};

}  // namespace

ProvenShortcuts shortcuts_proven_for(const Checkpoint& checkpoint) {
  const std::uint64_t fingerprint = fingerprint_of(checkpoint);
  for (const MeasuredModel& model : kMeasuredModels) {
    if (model.fingerprint == fingerprint && model.thorough_fingerprint == thorough_fingerprint_of(checkpoint))
      return model.shortcuts;
  }
  return {};
}

bool uses_frozen_padding(const LoadedModel& model, const TranscribeOptions& options) {
  const Dispatcher::Status status = model.dispatcher->status();
  if (options.padding != Padding::automatic) return options.padding == Padding::frozen && !status.needs_whole_windows();
  return status.may_freeze_padding && !options.sequential;
}

bool uses_merging(const LoadedModel& model, const TranscribeOptions& options) {
  if (!model.dispatcher->status().can_merge_frames) return false;
  if (options.merging != Merging::automatic) return options.merging == Merging::on;
  return model.info.merges_frames && !options.sequential;
}

bool uses_beam_pruning(const LoadedModel& model, const TranscribeOptions& options) {
  if (options.beam_pruning != BeamPruning::automatic) return options.beam_pruning == BeamPruning::on;
  return model.proven.beam_pruning && !options.sequential;
}

void warn_of_unmet_options(const LoadedModel& model, const TranscribeOptions& options) {
  const Dispatcher::Status status = model.dispatcher->status();
  if (options.padding == Padding::frozen && status.needs_whole_windows()) {
    say(options.on_warning,
        "The padding is full, not frozen: this device would compile the model anew for each length.");
  }
  if (options.merging == Merging::on && !status.can_merge_frames) {
    say(options.on_warning, "Frames are not merged: only cpu can do that, at int8.");
  }
  if (options.task == Task::translate && model.info.decoder_layers < model.info.encoder_layers) {
    say(options.on_warning,
        "Turbo and distilled models cannot translate: expect the spoken language. Use medium or large-v3.");
  }
}

}  // namespace fluister
