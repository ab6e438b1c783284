#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Linux's control groups (cgroups), which hold a container's limits.
namespace fluister {

// Returns the folders of this process's cgroups for `controller`, in versions 1 and 2, and of all their ancestors. Any
// of those can hold the tightest limit. /proc and /sys are looked up under `root`.
std::vector<std::filesystem::path> control_groups(std::string_view controller, const std::filesystem::path& root);

// Empty if the file cannot be read.
std::string first_line(const std::filesystem::path& path);

}  // namespace fluister
