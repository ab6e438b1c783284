#pragma once

#include <filesystem>
#include <memory>

#include "fluister/audio.h"

namespace fluister::server {

// Opens a file of bare samples: 16-bit, little-endian, mono, at kSampleRate. Throws a Refusal if the file is empty, or
// starts as an audio file does.
std::unique_ptr<AudioSource> open_raw_audio(const std::filesystem::path& path);

}  // namespace fluister::server
