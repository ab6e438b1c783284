#pragma once

#include "server/job.h"

namespace fluister::server {

// The main language of a recording, with kUnknownLanguage if it has no speech. A film often starts with music, or with
// a scene in another language, so this listens to speech from several places.
LanguageProbability find_spoken_language(AudioSource& audio, const Model& model, const Settings& settings,
                                         const Cancellation& cancellation);

}  // namespace fluister::server
