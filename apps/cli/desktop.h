#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <vector>

// Desktop integration, and the services that a POSIX shell provides but that Windows leaves to each program.
namespace fluister::cli {

// Returns the sorted paths that the wildcards * and ? in `pattern` match. Returns just `pattern` if it has no wildcard,
// or on systems where the shell has already expanded wildcards.
std::vector<std::string> expand_wildcards(const std::string& pattern);

// Returns the entries of `folder`, except those with a leading dot or, on Windows, the hidden attribute.
std::set<std::filesystem::path> visible_entries(const std::filesystem::path& folder, std::error_code& error);

// Whether a console window was opened for this process alone, as after a double click or drag and drop. Such a window
// closes when the process exits.
bool has_own_window();

void wait_for_key();

// The folder for what this user keeps in fluister. Empty if the environment names no home folder.
std::filesystem::path default_data_folder();

// Opens `address`, or a file, in the user's browser. Returns false if no browser can be started.
bool open_in_browser(const std::string& address);

}  // namespace fluister::cli
