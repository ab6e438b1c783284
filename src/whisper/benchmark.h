#pragma once

#include "whisper/whisper_model.h"

namespace fluister {

// The same work for any weights: a batch of full windows, and decoder steps of five beams on fixed tokens.
Timings run_benchmark(const WhisperModel& model, const Cancellation* cancellation);

}  // namespace fluister
