#pragma once

#include <memory>

#include "family/recognizer.h"
#include "parakeet/parakeet_model.h"

namespace fluister::parakeet {

// Windows need no prompt, so each is submitted as soon as it is read. They are turned into segments in order, because
// a window keeps the language of the one before it unless its words are clearly in another.
std::unique_ptr<Recognizer> make_parakeet_recognizer(ParakeetModel& model, const TranscribeOptions& options,
                                                     Recording& recording);

}  // namespace fluister::parakeet
