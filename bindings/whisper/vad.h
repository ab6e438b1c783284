#pragma once

#include "fluister/voice.h"
#include "whisper.h"

namespace fluister::whisper_cpp {

SpeechOptions speech_options_of(const whisper_vad_params& params);

}  // namespace fluister::whisper_cpp
