#pragma once

#include <filesystem>
#include <string>

#include "transcribe/console.h"

// Wrappers of resolve_model() and pull_model() that show progress on the console, and that Ctrl-C cancels.
namespace fluister::cli {

std::filesystem::path resolve_with_progress(const std::string& model, Console& console);
std::filesystem::path pull_with_progress(const std::string& model, Console& console);

}  // namespace fluister::cli
