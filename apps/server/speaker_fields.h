#pragma once

#include "server/job.h"

namespace fluister::server {

// Turns on diarization in `options`, as the form's fields speakers, known_speaker_names and known_speaker_references
// say. The last two are those of OpenAI's API.
void read_speaker_fields(Job& job, TranscribeOptions& options);

}  // namespace fluister::server
