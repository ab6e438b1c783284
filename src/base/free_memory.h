#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace fluister {

// All sizes are in bytes. The page cache counts as free, because the system releases it on demand.
struct FreeMemory {
  std::optional<std::uint64_t> system;
  std::uint64_t swap = 0;
  std::optional<std::uint64_t> container;  // What remains of the container's memory limit.
};

FreeMemory free_memory();

// Like free_memory(), but looks up Linux's /proc and /sys under `root`.
FreeMemory free_memory(const std::filesystem::path& root);

}  // namespace fluister
