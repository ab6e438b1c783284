#pragma once

#include "family/loaded_model.h"

namespace fluister {

// Transcribes one recording from start to end, with a model of any family. This is Model::transcribe().
//
// The calling thread runs one loop. It reads a window if the recognizer wants one, or else waits for the recognizer.
// It then lets the recognizer advance, and passes on the segments of the oldest windows as they become final. So all
// callbacks run on the calling thread, and in the order of the recording. No wait in the loop lasts more than 20 ms
// while a window is unfinished, so a cancellation is noticed soon.
Transcript run_transcription(LoadedModel& model, AudioSource& audio, const TranscribeOptions& options);

}  // namespace fluister
