#include <link.h>
#include <sched.h>
#include <sys/auxv.h>

#include <fstream>
#include <numeric>
#include <thread>

#include "base/free_memory.h"
#include "base/processors.h"
#include "base/system.h"

namespace fluister {
namespace {

std::vector<int> allowed_processors() {
  std::vector<int> processors;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    processors.resize(std::thread::hardware_concurrency());
    std::iota(processors.begin(), processors.end(), 0);
    return processors;
  }
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &allowed)) processors.push_back(processor);
  }
  return processors;
}

}  // namespace

std::vector<Core> allowed_cores() { return cores_of(allowed_processors(), "/"); }

int usable_cores() { return usable_cores(allowed_processors(), "/"); }

// Linux has no notion of a preferred core, and moves busy threads to fast cores by itself.
void move_this_thread(const ThreadPlacement& placement) {
  if (placement.allowed.empty()) return;
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const int processor : placement.allowed) CPU_SET(processor, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

ArmFeatures arm_features() {
  // HWCAP_ASIMDDP and HWCAP2_I8MM. glibc 2.28 lacks the second name.
  return {(getauxval(AT_HWCAP) >> 20 & 1) != 0, (getauxval(AT_HWCAP2) >> 13 & 1) != 0};
}

FreeMemory free_memory() { return free_memory("/"); }

// The kernel lists mapped files by absolute paths without symbolic links, however the program or library was found.
std::filesystem::path own_file() {
  const auto address = reinterpret_cast<std::uintptr_t>(&own_file);
  std::ifstream mappings("/proc/self/maps");
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  char dash = 0;
  for (std::string rest; mappings >> std::hex >> begin >> dash >> end && std::getline(mappings, rest);) {
    if (begin <= address && address < end) return rest.substr(std::min(rest.find('/'), rest.size()));
  }
  return {};
}

std::set<std::string> loaded_libraries() {
  std::set<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* to) {
        if (library->dlpi_name != nullptr) static_cast<std::set<std::string>*>(to)->insert(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace fluister
