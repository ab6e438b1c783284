#pragma once

#include <vector>

#include "command.h"
#include "transcribe/inputs.h"

namespace fluister::cli {

// The command's files, those of its list, and the audio and video below its folders, in order of name.
std::vector<Input> list_inputs(const TranscribeCommand& command, Console& console);

}  // namespace fluister::cli
