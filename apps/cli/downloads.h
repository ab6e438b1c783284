#pragma once

#include <filesystem>
#include <string>

#include "fluister/speakers.h"
#include "transcribe/console.h"

// Wrappers of the functions of hub.h that show progress on the console, and that Ctrl-C cancels.
namespace fluister::cli {

std::filesystem::path resolve_with_progress(const std::string& model, Console& console);
std::filesystem::path pull_with_progress(const std::string& model, Console& console);
SpeakerModelFiles resolve_speakers_with_progress(const std::filesystem::path& embedding, Console& console);

}  // namespace fluister::cli
