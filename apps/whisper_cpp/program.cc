#include "program.h"

#include <tuple>

#include "fluister/devices.h"
#include "fluister/output.h"
#include "this_process.h"

namespace fluister::whisper_cpp {

int run_program(int argument_count, char** arguments, const std::function<int(const Words&)>& body) {
  cli::prepare_process();
  int code = 1;
  try {
    if (argument_count == 2 && arguments[1] == kDeviceHelperFlag) return run_device_helper();
    code = body(cli::arguments_of(argument_count, arguments));
  } catch (const Exit& exit) {
    say(fmt::format("error: {}", exit.what()));
    code = exit.code;
  } catch (const std::exception& error) {
    say(fmt::format("error: {}", error.what()));
  }
  cli::die_if_ctrl_c_came();
  return cli::interruption_exit_code() != 0 ? cli::interruption_exit_code() : code;
}

void print(std::string_view text) {
  if (const std::error_code failure = cli::write_all(cli::Stream::output, text)) {
    throw Exit(1, fmt::format("cannot write to standard output: {}", failure.message()));
  }
}

void print_aside(std::string_view text) { std::ignore = cli::write_all(cli::Stream::error, text); }

void say(std::string_view line) { print_aside(plain_line(line) + '\n'); }

void warn(std::string_view message) { say(fmt::format("warning: {}", message)); }

}  // namespace fluister::whisper_cpp
