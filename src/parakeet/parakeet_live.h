#pragma once

#include <memory>

#include "family/live_recognizer.h"
#include "parakeet/parakeet_model.h"

namespace fluister::parakeet {

// Each update searches its whole window afresh, and drops the words that are committed already.
std::unique_ptr<LiveRecognizer> make_parakeet_live(ParakeetModel& model, const TranscribeOptions& options);

}  // namespace fluister::parakeet
