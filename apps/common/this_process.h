#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "fluister/cancellation.h"

// All that the program asks of the operating system.
namespace fluister::cli {

// Call first. Ctrl-C, SIGTERM and SIGHUP then request interruption(), and a second Ctrl-C ends the process.
// A stream that is closed or cannot be written gives errors instead of signals.
void prepare_process();

// In UTF-8, from those of main(). The first is the program's name.
std::vector<std::string> arguments_of(int count, char** arguments);

const Cancellation& interruption();

// Requests interruption() without a signal, to end the work of other threads.
void interrupt_work();

// From now on a signal is the ordinary way to end this program, as for a server.
void expect_interruption();

// 128 plus the number of the signal that interrupted, or 0.
int interruption_exit_code();

// Call last. A shell stops its script only if the child died of Ctrl-C, and otherwise runs the next command.
void die_if_ctrl_c_came();

enum class Stream { output = 1, error = 2 };

// Unbuffered. Gives up if a signal comes while it waits for a reader.
std::error_code write_all(Stream stream, std::string_view text);

// Whether `stream` is a terminal on which a line can be redrawn.
bool can_redraw(Stream stream);

// A line that wrapped could not be erased. The terminal cuts this one at whatever its width is.
inline std::string without_wrapping(std::string_view line) { return "\033[?7l" + std::string(line) + "\033[?7h"; }

// Finds out by making a file there: permissions do not tell of read-only or full file systems.
std::error_code try_writing_in(const std::filesystem::path& folder);

// As std::filesystem::absolute(), which in MinGW's library mistakes a network share for a folder of the current drive.
std::filesystem::path whole_path(const std::filesystem::path& path);

// A path that leads to the file behind standard input, if there is one.
std::filesystem::path standard_input_path();
// To its end. A socket, or another user's pipe, cannot be opened by that path.
std::string read_standard_input();

// On Linux it stays this very program, even if its file is replaced.
std::filesystem::path own_program();

}  // namespace fluister::cli
