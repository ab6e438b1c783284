#include "backends/modules.h"

#include <filesystem>

#include "base/errors.h"
#include "base/system.h"

namespace fluister {

std::filesystem::path program_folder() {
  // Without /proc no module can be found, but the built-in devices must still work.
  const std::filesystem::path file = own_file();
  if (file.empty()) return "/proc/self/exe";
  // cmake/install.cmake puts the drop-in replacements for whisper.cpp below the program's folder, and libfluister above
  // it.
  const std::filesystem::path folder = file.parent_path();
  if (folder.filename() == "whisper-cpp") return folder.parent_path();
  std::error_code ignored;
  const bool is_above = file.filename().string().starts_with("libfluister") &&
                        std::filesystem::is_directory(folder / "fluister", ignored);
  return is_above ? folder / "fluister" : folder;
}

std::filesystem::path module_folder() {
  if (std::string chosen = environment_variable("FLUISTER_MODULES"); !chosen.empty()) return chosen;
  return program_folder();
}

std::filesystem::path module_file(const Module& module) {
  return module_folder() / fmt::format("fluister-{}.{}", module.name, kOnWindows ? "dll" : "so");
}

void fail_of_another_release(const Module& module) {
  fail(ErrorKind::device,
       "{} belongs to another release of fluister. Install the program and its modules from the same release.",
       module_file(module).string());
}

void* load_symbol(const Module& module, const char* symbol) {
  const std::filesystem::path file = module_file(module);
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) {
    fail(ErrorKind::device, "{} is missing. Build fluister with {} installed (Debian: {}), or set FLUISTER_MODULES.",
         file.string(), module.library, module.build_package);
  }
  const SharedLibrary library(file);
  if (const auto& failure = library.failure()) {
    fail(ErrorKind::device, "Cannot load {}: {}. Install {} (Debian: {}).", file.filename().string(), *failure,
         module.library, module.build_package);
  }
  void* address = library.find(symbol);
  if (address == nullptr) fail_of_another_release(module);
  return address;
}

}  // namespace fluister
