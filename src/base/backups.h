#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

// Keeps a file that is in the way of a new one.
namespace fluister {

// The path PREFIX + NAME + SUFFIX beside `path`. If that would be too long for a file name, NAME is shortened and gets
// a hash, so that different names stay different.
std::filesystem::path path_beside(const std::filesystem::path& path, std::string_view prefix, std::string_view suffix);

// Renames the file at `path` to the first free name of NAME.bak, NAME.2.bak and so on, and warns of that. Renaming
// keeps its permissions and times. It does nothing where nothing can be lost: for a missing or empty file, or a folder.
void move_to_backup(const std::filesystem::path& path, const std::function<void(std::string_view)>& on_warning);

// False also if either is not a regular file that can be read.
bool have_same_contents(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace fluister
