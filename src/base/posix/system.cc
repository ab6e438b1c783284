#include "base/system.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

#include "base/free_memory.h"
#include "base/processors.h"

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

int usable_cores() { return usable_cores(allowed_processors(), "/"); }

FreeMemory free_memory() { return free_memory("/"); }

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void set_environment_variable(const char* name, const std::string& value) {
  value.empty() ? ::unsetenv(name) : ::setenv(name, value.c_str(), /*overwrite=*/1);
}

std::string system_release() {
  utsname system{};
  ::uname(&system);
  return system.release;
}

std::vector<std::string> driver_lists() {
  return {"/etc/OpenCL/vendors", "/etc/vulkan/icd.d", "/usr/share/vulkan/icd.d"};
}

std::string library_list() { return "/etc/ld.so.cache"; }

std::filesystem::path program_file() {
  std::error_code without_proc;
  return std::filesystem::read_symlink("/proc/self/exe", without_proc);
}

void* allocate_aligned(std::size_t bytes, std::size_t alignment) {
  void* data = nullptr;
  return ::posix_memalign(&data, alignment, bytes) == 0 ? data : nullptr;
}

void free_aligned(void* data) { std::free(data); }

void advise_large_pages(void* data, std::size_t bytes) { ::madvise(data, bytes, MADV_HUGEPAGE); }

SharedLibrary::SharedLibrary(const std::filesystem::path& file)
    : handle_(::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) failure_ = ::dlerror();
}

void* SharedLibrary::find(const char* symbol) const { return handle_ == nullptr ? nullptr : ::dlsym(handle_, symbol); }

std::set<std::string> loaded_libraries() {
  std::set<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* to) {
        static_cast<std::set<std::string>*>(to)->insert(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace fluister
