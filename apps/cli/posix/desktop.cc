#include "desktop.h"

namespace fluister::cli {

std::vector<std::string> expand_wildcards(const std::string& pattern) { return {pattern}; }

bool has_own_window() { return false; }

void wait_for_key() {}

}  // namespace fluister::cli
