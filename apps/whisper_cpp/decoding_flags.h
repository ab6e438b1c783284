#pragma once

#include "flags.h"
#include "whisper_cpp_adapter/decoding_settings.h"

// The flags that whisper-cli and whisper-server both have.
namespace fluister::whisper_cpp {

inline constexpr int kExitModel = 3;

void add_decoding_flags(Flags& flags, DecodingSettings& settings, EngineSettings& engine);

// Validates and normalizes the settings after parsing. Throws Exit for settings that whisper.cpp rejects too.
void settle_decoding_flags(DecodingSettings& settings);

}  // namespace fluister::whisper_cpp
