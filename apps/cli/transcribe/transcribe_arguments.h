#pragma once

#include "command.h"
#include "parser.h"

namespace fluister::cli {

Command parse_transcribe(const Words& arguments, bool& quiet);

}  // namespace fluister::cli
