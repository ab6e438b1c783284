#include "this_process.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>
// It needs windows.h first.
#include <shellapi.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <memory>
#include <random>
#include <tuple>

namespace fluister::cli {
namespace {

namespace fs = std::filesystem;

constexpr DWORD kLongestPath = 32'768;

Cancellation cancellation;
bool is_expected = false;
std::atomic<int> first_signal = 0;

// In the words of other systems, where there are such.
std::error_code last_error() {
  const DWORD code = GetLastError();
  if (code == ERROR_NO_DATA || code == ERROR_BROKEN_PIPE) return std::make_error_code(std::errc::broken_pipe);
  const std::error_condition cause = std::system_category().default_error_condition(static_cast<int>(code));
  return {cause.value(), cause.category()};
}

// It runs on a thread of its own.
BOOL WINAPI interrupt(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  int none = 0;
  if (!first_signal.compare_exchange_strong(none, is_key ? SIGINT : SIGTERM) && is_key) {
    TerminateProcess(GetCurrentProcess(), 128 + SIGINT);
  }
  cancellation.request();
  // When the window is closed, the process ends as soon as this returns, or else after some seconds.
  if (!is_key) Sleep(INFINITE);
  return TRUE;
}

HANDLE handle_of(Stream stream) {
  return GetStdHandle(stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

// Its code page belongs to all programs in that window, so it is not ours to change.
std::error_code write_to_console(HANDLE console, std::string_view text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  DWORD count = 0;
  for (std::wstring_view rest = wide; !rest.empty(); rest.remove_prefix(count)) {
    if (WriteConsoleW(console, rest.data(), static_cast<DWORD>(rest.size()), &count, nullptr) == FALSE)
      return last_error();
  }
  return {};
}

fs::path path_of(HANDLE file) {
  std::wstring name(kLongestPath, L'\0');
  name.resize(std::min(GetFinalPathNameByHandleW(file, name.data(), kLongestPath, 0), kLongestPath));
  // The other paths, with which it is compared, lack this prefix.
  if (name.starts_with(LR"(\\?\UNC\)")) return name.erase(2, 6);
  return name.erase(0, 4);
}

}  // namespace

void prepare_process() {
  std::ignore = _setmode(_fileno(stdin), _O_BINARY);
  SetConsoleCtrlHandler(interrupt, TRUE);
  // The working folder may hold anybody's files.
  SetDllDirectoryW(L"");
  // That also turns on colours.
  for (const Stream stream : {Stream::output, Stream::error}) can_redraw(stream);
  // Or Windows 11 moves us to the slow cores when our window is not in front.
  PROCESS_POWER_THROTTLING_STATE full_speed = {.Version = PROCESS_POWER_THROTTLING_CURRENT_VERSION,
                                               .ControlMask = PROCESS_POWER_THROTTLING_EXECUTION_SPEED};
  SetProcessInformation(GetCurrentProcess(), ProcessPowerThrottling, &full_speed, sizeof full_speed);
}

// Those of main() have lost what the user's code page lacks.
std::vector<std::string> arguments_of(int count, char** /*arguments*/) {
  const std::unique_ptr<wchar_t*[], decltype(&LocalFree)> wide(CommandLineToArgvW(GetCommandLineW(), &count),
                                                               LocalFree);
  if (!wide) throw std::bad_alloc();
  std::vector<std::string> words;
  words.reserve(count);
  for (int index = 0; index < count; ++index) words.push_back(fs::path(wide[index]).string());
  return words;
}

const Cancellation& interruption() { return cancellation; }

void interrupt_work() { cancellation.request(); }

void expect_interruption() { is_expected = true; }

int interruption_exit_code() { return first_signal == 0 || is_expected ? 0 : 128 + first_signal; }

// Here a script gets the Ctrl-C itself.
void die_if_ctrl_c_came() {}

std::error_code write_all(Stream stream, std::string_view text) {
  HANDLE handle = handle_of(stream);
  if (DWORD mode = 0; GetConsoleMode(handle, &mode) != FALSE) return write_to_console(handle, text);
  for (DWORD count = 0; !text.empty(); text.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(text.size(), MAXDWORD));
    if (WriteFile(handle, text.data(), size, &count, nullptr) == FALSE) return last_error();
  }
  return {};
}

bool can_redraw(Stream stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != FALSE &&
         SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != FALSE;
}

std::error_code try_writing_in(const fs::path& folder) {
  const fs::path path = folder / (".fluister-" + std::to_string(std::random_device()()));
  HANDLE file = CreateFileW(path.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  if (file == INVALID_HANDLE_VALUE) return last_error();
  DWORD count = 0;
  const std::error_code error = WriteFile(file, "\n", 1, &count, nullptr) != FALSE ? std::error_code() : last_error();
  CloseHandle(file);
  return error;
}

fs::path whole_path(const fs::path& path) {
  std::error_code ignored;
  return path.native().starts_with(LR"(\\)") ? path : fs::absolute(path, ignored);
}

fs::path own_program() {
  std::wstring name(kLongestPath, L'\0');
  name.resize(GetModuleFileNameW(nullptr, name.data(), kLongestPath));
  return name;
}

fs::path standard_input_path() {
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  return GetFileType(input) == FILE_TYPE_DISK ? path_of(input) : fs::path();
}

std::string read_standard_input() { return {std::istreambuf_iterator<char>(std::cin), {}}; }

}  // namespace fluister::cli
