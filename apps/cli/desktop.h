#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <vector>

// What a shell does elsewhere, and Windows leaves to the program.
namespace fluister::cli {

// The paths that * and ? in `pattern` match, in order. Just `pattern` if it has neither, or if the shell expands them.
std::vector<std::string> expand_wildcards(const std::string& pattern);

// All in `folder` that has no leading dot and, on Windows, is not hidden.
std::set<std::filesystem::path> visible_entries(const std::filesystem::path& folder, std::error_code& error);

// Whether a window was opened for this process alone, as after a double click or a drop. It closes when we end.
bool has_own_window();

void wait_for_key();

// In the user's browser. False if there is none to start.
bool open_in_browser(const std::string& address);

}  // namespace fluister::cli
