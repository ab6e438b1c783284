#pragma once

#include <string>

namespace fluister {

// In the working folder. Returns 0 if it succeeds.
int run_command(const std::string& command);

}  // namespace fluister
