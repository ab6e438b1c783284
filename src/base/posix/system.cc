#include "base/system.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <numeric>
#include <set>

namespace fluister {

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void set_environment_variable(const char* name, const std::string& value) {
  value.empty() ? ::unsetenv(name) : ::setenv(name, value.c_str(), /*overwrite=*/1);
}

void hide_dot_file(const std::filesystem::path& /*path*/) {}

std::string system_release() {
  utsname system{};
  ::uname(&system);
  return std::string(system.sysname) + ' ' + system.release;
}

std::vector<std::string> driver_lists() {
  return {"/etc/OpenCL/vendors", "/etc/vulkan/icd.d", "/usr/share/vulkan/icd.d"};
}

std::string gpu_census() {
  namespace fs = std::filesystem;
  std::set<std::string> gpus;
  std::error_code ignored;
  for (fs::directory_iterator entry("/sys/class/drm", ignored), end; entry != end; entry.increment(ignored)) {
    const std::string node = entry->path().filename().string();
    if (!node.starts_with("renderD")) continue;
    std::string model;
    std::ifstream(entry->path() / "device/device") >> model;
    model += ::access((fs::path("/dev/dri") / node).c_str(), R_OK | W_OK) == 0 ? " usable " : " barred ";
    gpus.insert(model);
  }
  return std::accumulate(gpus.begin(), gpus.end(), std::string());
}

std::string library_list() { return "/etc/ld.so.cache"; }

void* allocate_aligned(std::size_t bytes, std::size_t alignment) {
  void* data = nullptr;
  return ::posix_memalign(&data, alignment, bytes) == 0 ? data : nullptr;
}

void free_aligned(void* data) { std::free(data); }

void advise(std::span<std::byte> pages, PageAdvice advice) {
  if (advice == PageAdvice::discard) {
    ::madvise(pages.data(), pages.size(), MADV_DONTNEED);
    return;
  }
#if defined(MADV_HUGEPAGE)
  ::madvise(pages.data(), pages.size(), advice == PageAdvice::large ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
}

SharedLibrary::SharedLibrary(const std::filesystem::path& file)
    : handle_(::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) failure_ = ::dlerror();
}

void* SharedLibrary::find(const char* symbol) const { return handle_ == nullptr ? nullptr : ::dlsym(handle_, symbol); }

}  // namespace fluister
