#pragma once

#include "fluister/transcribe_options.h"
#include "runtime/dispatcher.h"

// The one place that decides which speed approximations are used. Everything below it only carries out the decision.
namespace fluister {

struct Approximations {
  bool frozen_padding = false;  // The encoder attends to stored keys and values for a short window's padding.
  bool merging = false;         // The encoder computes similar neighbouring frames as one.
  bool beam_pruning = false;    // Beam search drops the beams that are far behind the best.
  // A short window is padded with the features of silence, not with zeros as in openai/whisper. This saves no time, but
  // it changes results in the same way, and frozen padding is computed from silence.
  bool silent_padding = false;
};

// An option that is given explicitly is obeyed if the devices can. `auto` turns on only what is in `proven`, which
// holds the approximations with which this model has passed the accuracy check, and nothing in the sequential mode.
Approximations choose_approximations(const Approximations& proven, const Dispatcher::Status& devices,
                                     const TranscribeOptions& options);

// Warns of each approximation that `options` asks for and the devices cannot do.
void warn_of_unavailable_approximations(const Dispatcher::Status& devices, const TranscribeOptions& options);

}  // namespace fluister
