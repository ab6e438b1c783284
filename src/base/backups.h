#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

// Backups of files that a new file would overwrite.
//
// An existing file is renamed, not copied, so a backup needs no disk space and is never incomplete. A backup never
// replaces an earlier one: it takes the first free name of NAME.bak, NAME.2.bak and so on. A rename silently replaces
// its target, so checking that a name is free is not enough when two processes save at once. The name is therefore
// reserved first, by creating an empty file exclusively. A process that loses that race tries the next number.
namespace fluister {

// Returns the path PREFIX + NAME + SUFFIX in the folder of `path`. If that would be too long for a file name, NAME is
// shortened and a hash of it is appended, so that different names stay different.
std::filesystem::path path_beside(const std::filesystem::path& path, std::string_view prefix, std::string_view suffix);

// Renames the file at `path` to its first free backup name, and reports that to `on_warning`. The file keeps its
// permissions and times. Does nothing if there is nothing to lose: for a missing file, an empty file or a folder.
void move_to_backup(const std::filesystem::path& path, const std::function<void(std::string_view)>& on_warning);

// Returns false if either path is not a readable regular file.
bool have_same_contents(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace fluister
