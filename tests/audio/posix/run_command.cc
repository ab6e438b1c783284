#include "audio/run_command.h"

#include <cstdlib>

namespace fluister {

// NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own.
int run_command(const std::string& command) { return std::system(command.c_str()); }

}  // namespace fluister
