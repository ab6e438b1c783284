#include "desktop.h"

#include <conio.h>
#include <windows.h>
// It needs the one before.
#include <shellapi.h>

#include <array>
#include <filesystem>
#include <set>
#include <tuple>

namespace fluister::cli {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(std::wstring_view path) {
  // The mark in this prefix is none.
  return path.find_first_of(L"*?", path.starts_with(LR"(\\?\)") ? 4 : 0) != std::wstring_view::npos;
}

std::set<fs::path> matches_of(const fs::path& pattern) {
  if (!has_wildcard(pattern.native()) || !pattern.has_relative_path()) return {pattern};
  if (!pattern.has_filename()) return matches_of(pattern.parent_path());
  std::set<fs::path> paths;
  for (const fs::path& folder : matches_of(pattern.parent_path())) {
    WIN32_FIND_DATAW entry{};
    HANDLE search = FindFirstFileW((folder / pattern.filename()).c_str(), &entry);
    if (search == INVALID_HANDLE_VALUE) continue;
    do {
      const bool is_hidden = entry.cFileName[0] == L'.' || (entry.dwFileAttributes & FILE_ATTRIBUTE_HIDDEN) != 0;
      if (!is_hidden) paths.insert(folder / entry.cFileName);
    } while (FindNextFileW(search, &entry) != FALSE);
    FindClose(search);
  }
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

// A program that starts us for our text hides the window, or takes a stream.
bool has_own_window() {
  STARTUPINFOW start{};
  GetStartupInfoW(&start);
  const bool is_hidden = (start.dwFlags & STARTF_USESHOWWINDOW) != 0 && start.wShowWindow == SW_HIDE;
  std::array<DWORD, 2> processes{};
  return GetConsoleProcessList(processes.data(), processes.size()) == 1 && GetConsoleWindow() != nullptr &&
         !is_hidden && is_console(STD_INPUT_HANDLE) && is_console(STD_OUTPUT_HANDLE);
}

bool open_in_browser(const std::string& address) {
  constexpr INT_PTR kLargestError = 32;
  return reinterpret_cast<INT_PTR>(ShellExecuteA(nullptr, "open", address.c_str(), nullptr, nullptr, SW_SHOWNORMAL)) >
         kLargestError;
}

void wait_for_key() {
  FlushConsoleInputBuffer(GetStdHandle(STD_INPUT_HANDLE));
  std::ignore = _getwch();
}

}  // namespace fluister::cli
