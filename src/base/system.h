#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

// Small things that each operating system does in its own way. Text is UTF-8.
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

// Of the kernel.
std::string system_release();

// Files and folders that change when a driver is installed.
std::vector<std::string> driver_lists();
// Which GPUs there are, and whether this user may use them. It wakes none. Empty on Windows.
std::string gpu_census();

// The file or folder that changes when any library is installed.
std::string library_list();

// The program or shared library that holds this code. Empty if the system does not tell.
std::filesystem::path own_file();

// Null if there is no memory.
void* allocate_aligned(std::size_t bytes, std::size_t alignment);
void free_aligned(void* data);

// After `discard`, the contents are undefined.
enum class PageAdvice { large, small, discard };
// For whole pages. The system may ignore it.
void advise(std::span<std::byte> pages, PageAdvice advice);

// A shared library, which stays loaded.
class SharedLibrary {
 public:
  // A bare name is left to the system to find.
  explicit SharedLibrary(const std::filesystem::path& file);

  // Why it did not load, if it did not. It then has no symbols.
  const std::optional<std::string>& failure() const { return failure_; }

  // Null if there is none of that name.
  void* find(const char* symbol) const;

 private:
  void* handle_ = nullptr;
  std::optional<std::string> failure_;
};

// The files of all that this process has loaded.
std::set<std::string> loaded_libraries();

}  // namespace fluister
