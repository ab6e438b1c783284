#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Guesses what the user meant by a flag or command that does not exist.
namespace fluister::cli {

// Returns the one of `choices` that `word` misspells or abbreviates, if there is one.
std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& choices);

// Returns the one of `flags` that `unknown` misspells, or that does the job of a flag of that name in openai/whisper,
// faster-whisper or whisper.cpp. `unknown` may end in "=VALUE".
std::optional<std::string> nearest_flag(std::string_view unknown, const std::vector<std::string>& flags);

// Returns the one of `commands` that `word` misspells, or the words to type for a name that other programs use, such as
// "models pull" for "download". An abbreviation does not count, because `word` may be the name of a missing file.
std::optional<std::string> nearest_command(std::string_view word, const std::vector<std::string>& commands);

}  // namespace fluister::cli
