#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace fluister {

// A physical one.
struct Core {
  std::vector<int> processors;  // Its logical ones, numbered within the group.
  int group = 0;                // Windows has one for each 64 logical processors.
  double speed = 1;             // Only the ratios mean something.
};

// Those that this process may run on. Empty if the system does not tell.
std::vector<Core> allowed_cores();

// How many of those are worth a thread: at most the container's CPU quota, and at least 1.
int usable_cores();

// Both for the logical `processors`, with Linux's /proc and /sys found under `root`.
std::vector<Core> cores_of(std::span<const int> processors, const std::filesystem::path& root);
int usable_cores(std::span<const int> processors, const std::filesystem::path& root);

// Fastest first, without the little cores that would add less than the others lose in waiting for their last task.
std::vector<Core> worthwhile_cores(std::vector<Core> cores);

struct ThreadPlacement {
  Core preferred;
  std::vector<int> allowed;  // Logical processors of its group. Empty: any.
};

// For thread number `thread` of `threads`. None where the cores are alike, so that the system knows best.
std::optional<ThreadPlacement> place_thread(const std::vector<Core>& cores, int threads, int thread);

// Only advice: a thread that the system will not move still works.
void move_this_thread(const ThreadPlacement& placement);

// Of a 64-bit Arm processor, which does not tell programs itself.
struct ArmFeatures {
  bool dot_products = false;
  bool int8_matmul = false;
};
ArmFeatures arm_features();

}  // namespace fluister
