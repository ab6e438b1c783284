#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "fluister/cancellation.h"

// Everything that the programs need from the operating system. posix/ and windows/ each implement it.
//
// Signals are handled cooperatively. The handler of the first Ctrl-C, SIGTERM or SIGHUP only records the signal and
// requests interruption(). A program passes that Cancellation to its work, which then throws, so the program can save
// partial results and clean up. It exits with interruption_exit_code(). A Ctrl-C after the first signal ends the
// process at once.
//
// On POSIX, the handler also makes a blocked system call return, and a SIGHUP that nohup ignores stays ignored. On
// Windows, a console control handler does the same job on a thread of its own.
namespace fluister::cli {

// Call this first in main(). It installs the signal handlers. Afterwards, writing to a closed or unwritable stream
// returns an error instead of raising a signal.
void prepare_process();

// Returns the arguments of main() in UTF-8. The first is the program's name.
std::vector<std::string> arguments_of(int count, char** arguments);

const Cancellation& interruption();

// Requests interruption() without a signal, to end the work of other threads.
void interrupt_work();

// Declares that from now on a signal is the normal way to end this program, as for a server. interruption_exit_code()
// then returns 0.
void expect_interruption();

// 128 plus the number of the signal that interrupted, or 0.
int interruption_exit_code();

// Call this last in main(). After a Ctrl-C it ends the process with SIGINT, because a shell aborts a script only if the
// child died of that signal, and otherwise runs the next command.
void die_if_ctrl_c_came();

enum class Stream { output = 1, error = 2 };

// Writes without buffering. Returns an error if a signal arrives while the write is waiting for a reader.
std::error_code write_all(Stream stream, std::string_view text);

// Whether `stream` is a terminal on which a line can be redrawn.
bool can_redraw(Stream stream);

// Wraps `line` in escape codes that make the terminal truncate it at its width. A line that wrapped could not be
// erased.
inline std::string without_wrapping(std::string_view line) { return "\033[?7l" + std::string(line) + "\033[?7h"; }

// Tests whether `folder` is writable by creating a file there. Permissions do not reveal a read-only or full file
// system.
std::error_code try_writing_in(const std::filesystem::path& folder);

// Replaces std::filesystem::absolute(), which in MinGW's library mistakes a network share for a folder of the current
// drive.
std::filesystem::path whole_path(const std::filesystem::path& path);

// A path that leads to the file behind standard input, if there is one.
std::filesystem::path standard_input_path();
// Reads standard input to its end. A socket, or another user's pipe, cannot be opened through standard_input_path().
std::string read_standard_input();

// Asks the system to allow `wanted` open files and sockets. Returns how many it allows, up to that number.
std::uint64_t raise_limit_on_open_files(std::uint64_t wanted);

// Makes the allocator return each large block to the system when it is freed. glibc otherwise keeps such blocks, in an
// arena for each thread, so a server's memory would double over its first thousand requests.
void return_freed_memory();

// The path of this executable. On Linux it refers to the running program even if the file has been replaced.
std::filesystem::path own_program();

}  // namespace fluister::cli
