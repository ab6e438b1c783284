#pragma once

#include "fluister/transcribe_options.h"
#include "model/checkpoint.h"

// Decides which speed approximations a transcription uses: frozen padding, merging and beam pruning.
namespace fluister {

struct LoadedModel;

// The approximations with which a model has passed the accuracy check. Only those are on by default.
struct ProvenShortcuts {
  bool frozen_silence = false;  // Padding that is frozen, and silent rather than zeros.
  bool merging = false;
  bool beam_pruning = false;
};

// A model is recognized by its weights, in any file format that loses nothing. A fine-tuned or quantized copy is
// another model, and gets no approximations. Nothing that is stored with the packed weights has a say in this.
ProvenShortcuts shortcuts_proven_for(const Checkpoint& checkpoint);

bool uses_frozen_padding(const LoadedModel& model, const TranscribeOptions& options);
bool uses_merging(const LoadedModel& model, const TranscribeOptions& options);
bool uses_beam_pruning(const LoadedModel& model, const TranscribeOptions& options);

// Of shortcuts that its devices cannot take, and of a task that the model only seems to do.
void warn_of_unmet_options(const LoadedModel& model, const TranscribeOptions& options);

}  // namespace fluister
