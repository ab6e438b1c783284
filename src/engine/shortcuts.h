#pragma once

#include <cstdint>

#include "fluister/transcribe_options.h"

// Which shortcuts a model takes: frozen padding, and merging.
namespace fluister {

struct LoadedModel;

// Those with which a model has passed the accuracy gate.
struct ProvenShortcuts {
  bool frozen_silence = false;  // Padding that is frozen, and silent rather than zeros.
  bool merging = false;
};

ProvenShortcuts shortcuts_proven_for(std::uint64_t fingerprint);

bool uses_frozen_padding(const LoadedModel& model, const TranscribeOptions& options);
bool uses_merging(const LoadedModel& model, const TranscribeOptions& options);

// Of shortcuts that its devices cannot take, and of a task that the model only seems to do.
void warn_of_unmet_options(const LoadedModel& model, const TranscribeOptions& options);

}  // namespace fluister
