#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

// Small functions that each operating system implements differently. All text is UTF-8.
namespace fluister {

#if defined(_WIN32)
inline constexpr bool kOnWindows = true;
#else
inline constexpr bool kOnWindows = false;
#endif

#if defined(__ANDROID__)
inline constexpr bool kOnAndroid = true;
#else
inline constexpr bool kOnAndroid = false;
#endif

inline constexpr const char* kHomeVariable = kOnWindows ? "USERPROFILE" : "HOME";

// Empty if it is not set.
std::string environment_variable(const char* name);
// An empty value unsets it.
void set_environment_variable(const char* name, const std::string& value);

// Hides a file whose name starts with a dot, on a system where that dot is not enough. A failure is ignored.
void hide_dot_file(const std::filesystem::path& path);

// The version of the operating system's kernel.
std::string system_release();

// Files and folders that change when a driver is installed.
std::vector<std::string> driver_lists();
// A string that identifies the GPUs and whether this user may use them. It does not wake any GPU. Empty on Windows.
std::string gpu_census();

// The file or folder that changes when any library is installed.
std::string library_list();

// The path of the program or shared library that contains this code. Empty if the system does not report it.
std::filesystem::path own_file();

// Null if there is no memory.
void* allocate_aligned(std::size_t bytes, std::size_t alignment);
void free_aligned(void* data);

// After `discard`, the contents are undefined.
enum class PageAdvice { large, small, discard };
// Gives the system a hint about a range of whole pages. The system may ignore it.
void advise(std::span<std::byte> pages, PageAdvice advice);

// A shared library that is loaded at run time and never unloaded.
class SharedLibrary {
 public:
  // A name without a folder is looked up in the system's search path.
  explicit SharedLibrary(const std::filesystem::path& file);

  // The reason why the library could not be loaded, if any. find() then returns null.
  const std::optional<std::string>& failure() const { return failure_; }

  // Returns null if there is no such symbol.
  void* find(const char* symbol) const;

 private:
  void* handle_ = nullptr;
  std::optional<std::string> failure_;
};

// The paths of all shared libraries that this process has loaded.
std::set<std::string> loaded_libraries();

}  // namespace fluister
