#pragma once

#include <filesystem>
#include <span>

namespace fluister {

// The physical cores that this process may run on, at most its container's CPU quota, and at least 1.
int usable_cores();

// The same for the logical `processors`, with Linux's /proc and /sys found under `root`.
int usable_cores(std::span<const int> processors, const std::filesystem::path& root);

}  // namespace fluister
