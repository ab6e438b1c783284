#pragma once

#include <string>
#include <vector>

#include "command.h"

namespace fluister::cli {

struct Invocation {
  Command command;
  bool quiet = false;
};

// Parses the command line, without the program's name. Wrong usage throws an Error of kind `invalid_argument`.
Invocation parse_arguments(const std::vector<std::string>& arguments);

}  // namespace fluister::cli
