#pragma once

#include <string>
#include <string_view>

namespace fluister::cli {

// Removes the folders from each path in `text`, because they may name the user. Only the operating system's own
// folders, such as /dev, stay. A folder's name may contain spaces, so everything from the start of a path to the last
// separator on its line is removed.
std::string without_folders(std::string_view text);

}  // namespace fluister::cli
