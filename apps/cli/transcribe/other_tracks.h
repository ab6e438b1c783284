#pragma once

#include "fluister/transcript.h"
#include "transcribe/inputs.h"

namespace fluister::cli {

// If the main track of a file gave no text, warns about each other track that is not silent.
void suggest_other_tracks(const Input& input, const Transcript& transcript, const Input::WarningHandler& on_warning);

}  // namespace fluister::cli
