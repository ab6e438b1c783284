#include "desktop.h"

#include <conio.h>
#include <windows.h>
// shellapi.h must be included after windows.h.
#include <shellapi.h>

#include <array>
#include <filesystem>
#include <set>
#include <tuple>

namespace fluister::cli {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(std::wstring_view path) {
  // The question mark in the long-path prefix is not a wildcard.
  return path.find_first_of(L"*?", path.starts_with(LR"(\\?\)") ? 4 : 0) != std::wstring_view::npos;
}

// Uses the Win32 API, because MinGW's directory_iterator lists the wrong folder if the path is long.
std::set<fs::path> visible_matches(const fs::path& folder, const fs::path& name, std::error_code& error) {
  std::set<fs::path> paths;
  WIN32_FIND_DATAW entry{};
  HANDLE search = FindFirstFileW((folder / name).c_str(), &entry);
  for (bool found = search != INVALID_HANDLE_VALUE; found; found = FindNextFileW(search, &entry) != FALSE) {
    const bool is_hidden = entry.cFileName[0] == L'.' || (entry.dwFileAttributes & FILE_ATTRIBUTE_HIDDEN) != 0;
    if (!is_hidden) paths.insert(folder / entry.cFileName);
  }
  const DWORD ending = GetLastError();
  const bool is_complete = ending == ERROR_NO_MORE_FILES || ending == ERROR_FILE_NOT_FOUND;
  error.assign(is_complete ? 0 : static_cast<int>(ending), std::system_category());
  if (search != INVALID_HANDLE_VALUE) FindClose(search);
  return paths;
}

std::set<fs::path> matches_of(const fs::path& pattern) {
  if (!has_wildcard(pattern.native()) || !pattern.has_relative_path()) return {pattern};
  if (!pattern.has_filename()) return matches_of(pattern.parent_path());
  std::set<fs::path> paths;
  std::error_code ignored;
  for (const fs::path& folder : matches_of(pattern.parent_path()))
    paths.merge(visible_matches(folder, pattern.filename(), ignored));
  return paths;
}

bool is_console(DWORD stream) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(stream), &mode) != FALSE;
}

}  // namespace

std::vector<std::string> expand_wildcards(const std::string& pattern) {
  if (pattern.find_first_of("*?") == std::string::npos) return {pattern};
  std::vector<std::string> paths;
  for (const fs::path& path : matches_of(pattern)) paths.push_back(path.string());
  return paths;
}

std::set<fs::path> visible_entries(const fs::path& folder, std::error_code& error) {
  return visible_matches(folder, "*", error);
}

// A program that runs fluister to read its output either hides the window or redirects a standard stream.
bool has_own_window() {
  STARTUPINFOW start{};
  GetStartupInfoW(&start);
  const bool is_hidden = (start.dwFlags & STARTF_USESHOWWINDOW) != 0 && start.wShowWindow == SW_HIDE;
  std::array<DWORD, 2> processes{};
  return GetConsoleProcessList(processes.data(), processes.size()) == 1 && GetConsoleWindow() != nullptr &&
         !is_hidden && is_console(STD_INPUT_HANDLE) && is_console(STD_OUTPUT_HANDLE);
}

// The folder `fluister` beside it is the cache, which users are told that they can delete.
std::filesystem::path default_data_folder() {
  const char* value = std::getenv("LOCALAPPDATA");
  return value != nullptr && *value != '\0' ? std::filesystem::path(value) / "fluister-library" : "";
}

bool open_in_browser(const std::string& address) {
  constexpr INT_PTR kMaxErrorCode = 32;
  return reinterpret_cast<INT_PTR>(ShellExecuteA(nullptr, "open", address.c_str(), nullptr, nullptr, SW_SHOWNORMAL)) >
         kMaxErrorCode;
}

void wait_for_key() {
  FlushConsoleInputBuffer(GetStdHandle(STD_INPUT_HANDLE));
  std::ignore = _getwch();
}

}  // namespace fluister::cli
