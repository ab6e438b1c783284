#include "this_process.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>
// This header needs windows.h to be included first.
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

// Returns GetLastError() as a POSIX error code where one matches, so that messages are the same on all systems.
std::error_code last_error() {
  const DWORD code = GetLastError();
  if (code == ERROR_NO_DATA || code == ERROR_BROKEN_PIPE) return std::make_error_code(std::errc::broken_pipe);
  const std::error_condition cause = std::system_category().default_error_condition(static_cast<int>(code));
  return {cause.value(), cause.category()};
}

// The console control handler. Windows runs it on a new thread.
BOOL WINAPI interrupt(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  int none = 0;
  if (!first_signal.compare_exchange_strong(none, is_key ? SIGINT : SIGTERM) && is_key) {
    TerminateProcess(GetCurrentProcess(), 128 + SIGINT);
  }
  cancellation.request();
  // When the console window is closed, Windows ends the process as soon as this handler returns, or else after a few
  // seconds. Blocking here gives the main thread that time to clean up.
  if (!is_key) Sleep(INFINITE);
  return TRUE;
}

HANDLE handle_of(Stream stream) {
  return GetStdHandle(stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

// Writes UTF-16 instead of changing the console's code page, which all programs in that window share.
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
  // Remove the extended-length prefix, because the paths that this one is compared with do not have it.
  if (name.starts_with(LR"(\\?\UNC\)")) return name.erase(2, 6);
  return name.erase(0, 4);
}

}  // namespace

void prepare_process() {
  std::ignore = _setmode(_fileno(stdin), _O_BINARY);
  SetConsoleCtrlHandler(interrupt, TRUE);
  // Do not search the working folder for DLLs, because it may hold untrusted files.
  SetDllDirectoryW(L"");
  // can_redraw() enables escape sequences as a side effect, which also turns on colours.
  for (const Stream stream : {Stream::output, Stream::error}) can_redraw(stream);
  // Opt out of power throttling. Otherwise Windows 11 moves the process to the efficiency cores when its window is in
  // the background.
  PROCESS_POWER_THROTTLING_STATE full_speed = {.Version = PROCESS_POWER_THROTTLING_CURRENT_VERSION,
                                               .ControlMask = PROCESS_POWER_THROTTLING_EXECUTION_SPEED};
  SetProcessInformation(GetCurrentProcess(), ProcessPowerThrottling, &full_speed, sizeof full_speed);
}

// Reads the UTF-16 command line, because the arguments of main() have lost the characters that the user's code page
// lacks.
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

// On Windows a script receives the Ctrl-C itself, so there is nothing to do.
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

// Sockets have no such limit here. The C library's streams do, and it starts at 512.
std::uint64_t raise_limit_on_open_files(std::uint64_t wanted) {
  constexpr int kMaxStreams = 2048;
  _setmaxstdio(kMaxStreams);
  return std::min<std::uint64_t>(wanted, std::uint64_t{2} * _getmaxstdio());
}

void return_freed_memory() {}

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
