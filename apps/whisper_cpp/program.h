#pragma once

#include <fmt/core.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/error.h"

// What all of these programs do alike.
namespace fluister::whisper_cpp {

using Words = std::vector<std::string>;

// Ends the program, with "error: " and this message.
struct Exit : std::runtime_error {
  Exit(int exit_code, const std::string& message) : std::runtime_error(message), code(exit_code) {}
  int code;
};

// Calls `action`. An Error from it is shown, and ends the program with the `code` and line that whisper.cpp has for it.
template <typename Action>
auto or_exit(int code, const std::string& line, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    throw Exit(code, fmt::format("{}: {}", line, error.what()));
  }
}

// All of main(). `body` gets the program's name and then its arguments.
int run_program(int argument_count, char** arguments, const std::function<int(const Words&)>& body);

// To standard output. Throws if that fails.
void print(std::string_view text);
// To standard error, as it is.
void print_aside(std::string_view text);
// One line there, without control characters.
void say(std::string_view line);
void warn(std::string_view message);

}  // namespace fluister::whisper_cpp
