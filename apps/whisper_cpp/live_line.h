#pragma once

#include "cli_settings.h"
#include "whisper_cpp_adapter/entries.h"

namespace fluister::whisper_cpp {

// The text that whisper-cli prints on standard output for an entry, as soon as it is transcribed.
std::string live_line(const Entry& entry, const CliSettings& settings);

}  // namespace fluister::whisper_cpp
