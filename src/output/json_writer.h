#pragma once

#include <string>
#include <string_view>

#include "fluister/transcript.h"

namespace fluister {

// Raise it only for a change that an older reader would misread. A file without a version has version 1.
inline constexpr int kTranscriptVersion = 1;

// Returns one line of JSON, with openai/whisper's keys and fluister's additional ones.
std::string format_json(const Transcript& transcript);

std::string quote_for_json(std::string_view text);

}  // namespace fluister
