#include "desktop.h"

#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <thread>

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS does not declare it.

namespace fluister::cli {

std::vector<std::string> expand_wildcards(const std::string& pattern) { return {pattern}; }

std::set<std::filesystem::path> visible_entries(const std::filesystem::path& folder, std::error_code& error) {
  std::set<std::filesystem::path> paths;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.')) paths.insert(entry->path());
  }
  return paths;
}

bool has_own_window() { return false; }

void wait_for_key() {}

std::filesystem::path default_data_folder() {
#if defined(__APPLE__)
  const char* in_home = "Library/Application Support/fluister";
#else
  const char* in_home = ".local/share/fluister";
#endif
  for (const auto& [variable, inside] : {std::pair{"XDG_DATA_HOME", "fluister"}, {"HOME", in_home}}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      return std::filesystem::path(value) / inside;
  }
  return {};
}

bool open_in_browser(const std::string& address) {
#if defined(__APPLE__)
  std::string program = "open";
#else
  std::string program = "xdg-open";
#endif
  std::string argument = address;
  const std::array<char*, 3> arguments = {program.data(), argument.data(), nullptr};
  pid_t child = 0;
  if (::posix_spawnp(&child, program.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) return false;
  // The child may run for as long as the browser does, so another thread reaps it.
  std::thread([child] { ::waitpid(child, nullptr, 0); }).detach();
  return true;
}

}  // namespace fluister::cli
