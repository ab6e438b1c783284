#include "base/system.h"

#include <fmt/core.h>
#include <malloc.h>
#include <windows.h>
// This header needs windows.h to be included first.
#include <psapi.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <vector>

#include "base/files.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

// The maximum length of a path and of an environment variable.
constexpr DWORD kLongestText = 32'768;

fs::path file_of(HMODULE module) {
  std::wstring name(kLongestText, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), kLongestText));
  return name;
}

}  // namespace

std::string environment_variable(const char* name) {
  std::wstring value(kLongestText, L'\0');
  value.resize(std::min(GetEnvironmentVariableW(fs::path(name).c_str(), value.data(), kLongestText), kLongestText));
  return fs::path(value).string();
}

// _wputenv_s sets the variable both for the system and for the C library, which keeps its own copy.
void set_environment_variable(const char* name, const std::string& value) {
  _wputenv_s(fs::path(name).c_str(), fs::path(value).c_str());
}

void hide_dot_file(const fs::path& path) {
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES) SetFileAttributesW(path.c_str(), attributes | FILE_ATTRIBUTE_HIDDEN);
}

// This reads the registry, because GetVersionEx reports at most the version that the program's manifest names.
std::string system_release() {
  constexpr const char* kKey = R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)";
  char build[32] = {};
  DWORD size = sizeof build;
  RegGetValueA(HKEY_LOCAL_MACHINE, kKey, "CurrentBuildNumber", RRF_RT_REG_SZ, nullptr, build, &size);
  DWORD update = 0;
  size = sizeof update;
  RegGetValueA(HKEY_LOCAL_MACHINE, kKey, "UBR", RRF_RT_REG_DWORD, nullptr, &update, &size);
  return fmt::format("Windows {}.{}", build, update);
}

std::vector<std::string> driver_lists() {
  return {environment_variable("SystemRoot") + R"(\System32\DriverStore\FileRepository)"};
}

std::string gpu_census() { return {}; }

std::string library_list() { return environment_variable("SystemRoot") + R"(\System32)"; }

fs::path own_file() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<LPCWSTR>(&kLongestText), &module);
  return file_of(module);
}

void* allocate_aligned(std::size_t bytes, std::size_t alignment) { return _aligned_malloc(bytes, alignment); }

void free_aligned(void* data) { _aligned_free(data); }

// Windows gives large pages only to users with a special right.
void advise(std::span<std::byte> pages, PageAdvice advice) {
  if (advice == PageAdvice::discard) VirtualAlloc(pages.data(), pages.size(), MEM_RESET, PAGE_READWRITE);
}

SharedLibrary::SharedLibrary(const fs::path& file) {
  // Never search the working folder. The library's dependencies may be in its own folder.
  const bool is_bare = !file.has_parent_path();
  const DWORD places = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (is_bare ? 0 : LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
  const fs::path name = is_bare ? file : whole_path(file).make_preferred();
  // Without this, a damaged library would open an error dialog.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  handle_ = LoadLibraryExW(name.c_str(), nullptr, places);
  const DWORD error = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  if (handle_ != nullptr) return;
  failure_ = fmt::format("{}: {}", name.string(),
                         error == ERROR_MOD_NOT_FOUND ? "it, or a DLL that it needs, is missing"
                                                      : std::system_category().message(static_cast<int>(error)));
}

void* SharedLibrary::find(const char* symbol) const {
  return handle_ == nullptr ? nullptr : reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), symbol));
}

std::set<std::string> loaded_libraries() {
  std::vector<HMODULE> modules(1024);
  DWORD bytes = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), static_cast<DWORD>(std::span(modules).size_bytes()), &bytes);
  modules.resize(std::min(modules.size(), bytes / sizeof(HMODULE)));
  std::set<std::string> paths;
  for (HMODULE module : modules) paths.insert(file_of(module).string());
  return paths;
}

}  // namespace fluister
