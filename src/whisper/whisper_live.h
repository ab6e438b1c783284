#pragma once

#include <memory>

#include "family/live_recognizer.h"
#include "whisper/whisper_model.h"

namespace fluister {

// The committed words are given to the decoder as the start of its text, so it continues from the last of them. No word
// has to be matched with an earlier update, and a word that was said twice stays twice.
std::unique_ptr<LiveRecognizer> make_whisper_live(WhisperModel& model, const TranscribeOptions& options);

}  // namespace fluister
