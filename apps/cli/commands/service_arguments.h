#pragma once

#include "command.h"
#include "parser.h"

// Parses the flags of `live` and `serve`, the two commands that run until they are stopped.
namespace fluister::cli {

Command parse_live(const Words& arguments, bool& quiet);
Command parse_serve(const Words& arguments, bool& quiet);

}  // namespace fluister::cli
