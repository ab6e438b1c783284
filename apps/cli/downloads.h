#pragma once

#include <filesystem>
#include <string>

#include "transcribe/console.h"

// The hub's calls, with progress on the console, and stopped by Ctrl-C.
namespace fluister::cli {

std::filesystem::path resolve_with_progress(const std::string& model, Console& console);
std::filesystem::path pull_with_progress(const std::string& model, Console& console);

}  // namespace fluister::cli
