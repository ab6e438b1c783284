#pragma once

#include "family/loaded_model.h"

namespace fluister {

// Like run_transcription(), for options that have a speaker model. The audio is read once: whatever the transcription
// reads also goes to the speaker networks, which work beside it.
Transcript transcribe_with_speakers(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options,
                                    const SpeakerModel& speaker_model);

}  // namespace fluister
