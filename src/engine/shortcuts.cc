#include "engine/shortcuts.h"

#include "base/errors.h"
#include "engine/dispatcher.h"
#include "engine/loaded_model.h"

namespace fluister {
namespace {

// Of openai's multilingual models.
constexpr std::uint64_t kTinyFingerprint = 0x255b01b91364b143;
constexpr std::uint64_t kBaseFingerprint = 0xcd074b57546e7242;
constexpr std::uint64_t kSmallFingerprint = 0x77b811d4babe75af;

}  // namespace

ProvenShortcuts shortcuts_proven_for(std::uint64_t fingerprint) {
  const bool merges = fingerprint == kBaseFingerprint || fingerprint == kSmallFingerprint;
  return {.frozen_silence = merges || fingerprint == kTinyFingerprint, .merging = merges};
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
