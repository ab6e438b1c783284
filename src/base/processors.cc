#include "base/processors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <sstream>
#include <string>

#include "base/control_groups.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

constexpr double kNoQuota = std::numeric_limits<double>::infinity();

// `text` is a quota and a period. Where there is no quota, the first is "max" or -1.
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

}  // namespace

int usable_cores(std::span<const int> processors, const fs::path& root) {
  std::set<std::string> cores;
  for (const int processor : processors) {
    const std::string name = "cpu" + std::to_string(processor);
    const std::string siblings = first_line(root / "sys/devices/system/cpu" / name / "topology/thread_siblings_list");
    cores.insert(siblings.empty() ? name : siblings);
  }
  // Rounded down: a thread that is throttled in mid-task stalls the others.
  return std::max(1, static_cast<int>(std::min(static_cast<double>(cores.size()), std::floor(cpu_quota(root)))));
}

}  // namespace fluister
