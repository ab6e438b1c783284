#pragma once

#include <fmt/core.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/error.h"

// Start-up, error handling and printing, shared by all programs in this folder.
namespace fluister::whisper_cpp {

using Words = std::vector<std::string>;

// An exception that ends the program, which prints "error: " and the message.
struct Exit : std::runtime_error {
  Exit(int exit_code, const std::string& message) : std::runtime_error(message), code(exit_code) {}
  int code;
};

// Calls `action`. If it throws an Error, the program prints that error and ends with `code` and `line`, which are
// whisper.cpp's exit code and message for the failure.
template <typename Action>
auto or_exit(int code, const std::string& line, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    throw Exit(code, fmt::format("{}: {}", line, error.what()));
  }
}

// The whole of main(). `body` gets the program's name followed by its arguments.
int run_program(int argument_count, char** arguments, const std::function<int(const Words&)>& body);

// Writes to standard output. Throws if that fails.
void print(std::string_view text);
// Writes `text` to standard error, unchanged.
void print_aside(std::string_view text);
// Writes one line to standard error, without control characters.
void say(std::string_view line);
void warn(std::string_view message);

}  // namespace fluister::whisper_cpp
