#pragma once

#include <filesystem>
#include <vector>

#include "command.h"
#include "transcribe/console.h"
#include "transcribe/inputs.h"

// Names the files that a run writes for each input: FOLDER/<stem>.<format>. A stem may include subfolders.
namespace fluister::cli {

using Stem = std::filesystem::path;

// Both functions return one path for each of the command's formats, in the same order.
std::vector<std::filesystem::path> output_paths(const TranscribeCommand& command, const Stem& stem);
std::vector<std::filesystem::path> partial_paths(const TranscribeCommand& command, const Stem& stem);

std::filesystem::path journal_path(const TranscribeCommand& command, const Stem& stem);

bool path_exists(const std::filesystem::path& path);

// Gives each input its final output stem. A stem gets a number if its files would overwrite a folder, an input, the
// output of another input in this run, or a file that the flags protect. With --resume and --skip-existing, an input
// gets the same number that an earlier run gave it.
void choose_stems(const TranscribeCommand& command, std::vector<Input>& inputs, Console& console);

}  // namespace fluister::cli
