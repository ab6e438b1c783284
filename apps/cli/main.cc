#include <new>
#include <variant>

#include "arguments.h"
#include "console.h"
#include "fluister/devices.h"
#include "fluister/error.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

void run(const PrintCommand& command, Console& console) { console.print(command.text); }

int run_reporting_errors(int argument_count, char** arguments, Console& console) {
  try {
    if (argument_count == 2 && arguments[1] == kDeviceHelperFlag) return run_device_helper();
    const std::vector<std::string> words = arguments_of(argument_count, arguments);
    const Invocation invocation = parse_arguments({words.begin() + 1, words.end()});
    if (invocation.quiet) console.be_quiet();
    std::visit([&](const auto& command) { run(command, console); }, invocation.command);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) console.error(error.what());
    return error.kind() == ErrorKind::invalid_argument ? kExitUsage : kExitFailure;
  } catch (const std::bad_alloc&) {
    console.error("Out of memory. Choose a smaller model, or close other programs.");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return console.had_error() ? kExitFailure : 0;
}

}  // namespace
}  // namespace fluister::cli

int main(int argument_count, char** arguments) {
  using namespace fluister::cli;
  prepare_process();
  Console console;
  const int exit_code = run_reporting_errors(argument_count, arguments, console);
  if (interruption_exit_code() == 0) return exit_code;
  console.note("Interrupted");
  return interruption_exit_code();
}
