#include <dlfcn.h>
#include <mach-o/dyld.h>
#include <sys/sysctl.h>

#include <algorithm>
#include <cstdint>

#include "base/free_memory.h"
#include "base/processors.h"
#include "base/system.h"

namespace fluister {
namespace {

// Returns 0 if there is no such sysctl.
int system_number(const char* name) {
  int number = 0;
  std::size_t size = sizeof number;
  return ::sysctlbyname(name, &number, &size, nullptr, 0) == 0 ? number : 0;
}

}  // namespace

// macOS does not let a program choose its cores.
std::vector<Core> allowed_cores() { return {}; }

void move_this_thread(const ThreadPlacement& /*placement*/) {}

// Counts only the performance cores, because Apple's efficiency cores add little.
int usable_cores() {
  const int fastest = system_number("hw.perflevel0.physicalcpu");
  return std::max(1, fastest > 0 ? fastest : system_number("hw.physicalcpu"));
}

ArmFeatures arm_features() {
  return {system_number("hw.optional.arm.FEAT_DotProd") != 0, system_number("hw.optional.arm.FEAT_I8MM") != 0};
}

// macOS compresses memory and grows its swap on demand, so it has no meaningful figure for free memory.
FreeMemory free_memory() { return {}; }

std::filesystem::path own_file() {
  Dl_info image{};
  if (::dladdr(reinterpret_cast<const void*>(&own_file), &image) == 0) return {};
  std::error_code removed;
  return std::filesystem::canonical(image.dli_fname, removed);
}

std::set<std::string> loaded_libraries() {
  std::set<std::string> paths;
  for (std::uint32_t image = 0; const char* name = ::_dyld_get_image_name(image); ++image) paths.insert(name);
  return paths;
}

}  // namespace fluister
