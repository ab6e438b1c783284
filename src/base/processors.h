#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace fluister {

// A physical core.
struct Core {
  std::vector<int> processors;  // Its logical processors, numbered within the group.
  int group = 0;                // Windows has one processor group for each 64 logical processors.
  double speed = 1;             // Relative to the other cores.
};

// The cores that this process may run on. Empty if the system does not report them.
std::vector<Core> allowed_cores();

// How many of the allowed cores are worth a thread. The result is at least 1, and otherwise at most the container's CPU
// quota.
int usable_cores();

// Linux's versions of the two functions above, for the given logical `processors`. /proc and /sys are looked up under
// `root`.
std::vector<Core> cores_of(std::span<const int> processors, const std::filesystem::path& root);
int usable_cores(std::span<const int> processors, const std::filesystem::path& root);

// Sorts the cores fastest first. Leaves out the little cores if they would add less speed than the fast cores lose by
// waiting for the last task on a little core.
std::vector<Core> worthwhile_cores(std::vector<Core> cores);

struct ThreadPlacement {
  Core preferred;
  std::vector<int> allowed;  // The logical processors of its group that the thread may use. Empty means any.
};

// Chooses where thread number `thread` of `threads` should run. Returns nothing if all cores are equal, because the
// system's scheduler then does best.
std::optional<ThreadPlacement> place_thread(const std::vector<Core>& cores, int threads, int thread);

// This is only a hint. If the system refuses, the thread runs where it is.
void move_this_thread(const ThreadPlacement& placement);

// The features of a 64-bit Arm processor. A program has to ask the operating system for them.
struct ArmFeatures {
  bool dot_products = false;
  bool int8_matmul = false;
};
ArmFeatures arm_features();

}  // namespace fluister
