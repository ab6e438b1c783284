#include "base/processors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>
#include <string>

#include "base/control_groups.h"
#include "base/sorting.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

constexpr double kNoQuota = std::numeric_limits<double>::infinity();

// A core below this fraction of the fastest core's speed is "little". Phones rate their little cores at 15 to 40%, and
// their middle cores at about 50% or more.
constexpr double kSpeedOfLittleCores = 0.45;
// The little cores are used only if together they add this fraction to the speed of the other cores.
constexpr double kMinGain = 0.5;

// `text` holds a quota and a period. The quota is "max" or -1 if there is no limit.
double parse_quota(const std::string& text) {
  double quota = 0;
  double period = 0;
  std::istringstream(text) >> quota >> period;
  return quota > 0 && period > 0 ? quota / period : kNoQuota;
}

double cpu_quota(const fs::path& root) {
  double quota = kNoQuota;
  for (const fs::path& folder : control_groups("cpu", root)) {
    const std::string version_1 =
        first_line(folder / "cpu.cfs_quota_us") + " " + first_line(folder / "cpu.cfs_period_us");
    quota = std::min({quota, parse_quota(first_line(folder / "cpu.max")), parse_quota(version_1)});
  }
  return quota;
}

void put_fastest_first(std::vector<Core>& cores) {
  sort_stably(cores, [](const Core& core) { return -core.speed; });
}

}  // namespace

std::vector<Core> cores_of(std::span<const int> processors, const fs::path& root) {
  std::vector<Core> cores;
  std::map<std::string, std::size_t> places;
  for (const int processor : processors) {
    const std::string name = "cpu" + std::to_string(processor);
    const fs::path folder = root / "sys/devices/system/cpu" / name;
    const std::string siblings = first_line(folder / "topology/thread_siblings_list");
    const auto [place, is_new] = places.emplace(siblings.empty() ? name : siblings, cores.size());
    if (is_new) {
      int capacity = 0;  // On a scale up to 1024.
      std::istringstream(first_line(folder / "cpu_capacity")) >> capacity;
      cores.push_back({.speed = capacity > 0 ? capacity / 1024.0 : 1});
    }
    cores[place->second].processors.push_back(processor);
  }
  return cores;
}

int usable_cores(std::span<const int> processors, const fs::path& root) {
  const auto count = static_cast<double>(worthwhile_cores(cores_of(processors, root)).size());
  // The quota is rounded down, because a thread that is throttled in the middle of a task stalls the others.
  return std::max(1, static_cast<int>(std::min(count, std::floor(cpu_quota(root)))));
}

std::vector<Core> worthwhile_cores(std::vector<Core> cores) {
  put_fastest_first(cores);
  std::size_t big_count = 0;
  double big = 0;
  double little = 0;
  for (const Core& core : cores) {
    const bool is_big = core.speed >= kSpeedOfLittleCores * cores.front().speed;
    (is_big ? big : little) += core.speed;
    big_count += is_big ? 1 : 0;
  }
  if (little < kMinGain * big) cores.resize(big_count);
  return cores;
}

std::optional<ThreadPlacement> place_thread(const std::vector<Core>& cores, int threads, int thread) {
  const auto is_like_first = [&](const Core& core) {
    return core.speed == cores.front().speed && core.group == cores.front().group;
  };
  if (std::all_of(cores.begin(), cores.end(), is_like_first)) return std::nullopt;
  std::vector<Core> used = worthwhile_cores(cores);
  if (static_cast<std::size_t>(threads) > used.size()) put_fastest_first(used = cores);

  ThreadPlacement placement = {used[static_cast<std::size_t>(thread) % used.size()]};
  std::erase_if(used, [&](const Core& core) { return core.group != placement.preferred.group; });
  if (used.size() == cores.size()) return placement;
  // Allow all of these cores instead of pinning to one, so that two programs do not compete for a core while others are
  // idle.
  for (const Core& core : used) {
    placement.allowed.insert(placement.allowed.end(), core.processors.begin(), core.processors.end());
  }
  return placement;
}

}  // namespace fluister
