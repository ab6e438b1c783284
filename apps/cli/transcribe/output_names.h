#pragma once

#include <filesystem>
#include <vector>

#include "command.h"
#include "transcribe/console.h"
#include "transcribe/inputs.h"

// Which files a run writes for each input: FOLDER/<stem>.<format>. A stem may have subfolders.
namespace fluister::cli {

using Stem = std::filesystem::path;

// Each of these two has a path for each format of the command, in its order.
std::vector<std::filesystem::path> output_paths(const TranscribeCommand& command, const Stem& stem);
std::vector<std::filesystem::path> partial_paths(const TranscribeCommand& command, const Stem& stem);

std::filesystem::path journal_path(const TranscribeCommand& command, const Stem& stem);

bool is_there(const std::filesystem::path& path);

// Numbers the stem of an input whose own would overwrite a folder, an input, another input's output in this run, or a
// file that the flags say must stay as it is. With --resume and --skip-existing, an input gets back the number that an
// earlier run gave it.
void choose_stems(const TranscribeCommand& command, std::vector<Input>& inputs, Console& console);

}  // namespace fluister::cli
