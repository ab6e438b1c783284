#include "backends/modules.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "base/errors.h"

namespace fluister {

std::filesystem::path module_folder() {
  const char* chosen = std::getenv("FLUISTER_MODULES");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  // Without /proc no module is found, which must not keep our own devices from running.
  std::error_code error;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? "/proc/self/exe" : program.parent_path();
}

std::filesystem::path module_file(const Module& module) {
  return module_folder() / fmt::format("fluister-{}.so", module.name);
}

void fail_of_another_release(const Module& module) {
  fail(ErrorKind::device, "{} belongs to another release of fluister. Install both from one.",
       module_file(module).string());
}

void* load_symbol(const Module& module, const char* symbol) {
  const std::filesystem::path file = module_file(module);
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) {
    fail(ErrorKind::device, "{} is missing. Build fluister with {} installed (Debian: {}), or set FLUISTER_MODULES.",
         file.string(), module.library, module.build_package);
  }
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    fail(ErrorKind::device, "Cannot load {}: {}. Install {} (Debian: {}).", file.filename().string(), dlerror(),
         module.library, module.build_package);
  }
  void* address = dlsym(handle, symbol);
  if (address == nullptr) fail_of_another_release(module);
  return address;
}

}  // namespace fluister
