#pragma once

#include <filesystem>

#include "fluister/transcript.h"

namespace fluister::server {

// Reads an uploaded transcript in fluister's JSON format. Throws a Refusal for anything else.
Transcript read_transcript(const std::filesystem::path& path);

}  // namespace fluister::server
