#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace fluister {

// In bytes. File caches count as free, since the system gives them up.
struct FreeMemory {
  std::optional<std::uint64_t> system;
  std::uint64_t swap = 0;
  std::optional<std::uint64_t> container;  // What is left of its limit.
};

FreeMemory free_memory();

// The same, with Linux's /proc and /sys found under `root`.
FreeMemory free_memory(const std::filesystem::path& root);

}  // namespace fluister
