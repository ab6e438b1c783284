#pragma once

#include <vector>

#include "command.h"
#include "transcribe/inputs.h"

namespace fluister::cli {

// Returns the files on the command line, the files named by --files-from, and the audio and video files under any
// folder among them. The files of a folder are sorted by name.
std::vector<Input> list_inputs(const TranscribeCommand& command, Console& console);

}  // namespace fluister::cli
