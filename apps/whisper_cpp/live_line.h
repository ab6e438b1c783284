#pragma once

#include "cli_settings.h"
#include "whisper_cpp_adapter/entries.h"

namespace fluister::whisper_cpp {

// What standard output gets.
std::string live_line(const Entry& entry, const CliSettings& settings);

}  // namespace fluister::whisper_cpp
