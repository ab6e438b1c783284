#include <algorithm>
#include <new>
#include <variant>

#include "arguments.h"
#include "desktop.h"
#include "fluister/devices.h"
#include "fluister/error.h"
#include "this_process.h"
#include "transcribe/console.h"

namespace fluister::cli {
namespace {

void run(const PrintCommand& command, Console& console) {
  command.is_usage_error ? console.print_to_stderr(command.text) : console.print(command.text);
}

// Whether the program was started by a double click, or by dropping files on it. Windows Explorer then opens a console
// window and passes only absolute paths.
bool is_desktop_launch(const std::vector<std::string>& words) {
  const auto is_absolute = [](const std::string& word) { return whole_path(word) == word; };
  return std::all_of(words.begin(), words.end(), is_absolute) && has_own_window();
}

// Returns the exit code. Sets `on_desktop` if the program was started from the desktop.
int run_reporting_errors(int argument_count, char** arguments, Console& console, bool& on_desktop) {
  try {
    if (argument_count == 2 && arguments[1] == kDeviceHelperFlag) return run_device_helper();
    std::vector<std::string> words = arguments_of(argument_count, arguments);
    if (!words.empty()) words.erase(words.begin());
    on_desktop = is_desktop_launch(words);
    if (on_desktop && words.empty()) {
      words = {"serve", "--open"};
    } else if (on_desktop) {
      words.emplace_back("--beside-input");
    }
    const Invocation invocation = parse_arguments(words);
    if (invocation.quiet) console.be_quiet();
    std::visit([&](const auto& command) { run(command, console); }, invocation.command);
    const auto* printed = std::get_if<PrintCommand>(&invocation.command);
    if (printed != nullptr && printed->is_usage_error) return kExitUsage;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) console.error(error.what());
    return error.kind() == ErrorKind::invalid_argument ? kExitUsage : kExitFailure;
  } catch (const std::bad_alloc&) {
    console.error("Out of memory. Choose a smaller model, or close other programs.");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  if (console.had_error()) return kExitFailure;
  return console.had_incomplete() ? kExitIncomplete : 0;
}

}  // namespace
}  // namespace fluister::cli

int main(int argument_count, char** arguments) {
  using namespace fluister::cli;
  prepare_process();
  Console console;
  bool on_desktop = false;
  const int exit_code = run_reporting_errors(argument_count, arguments, console, on_desktop);
  if (interruption_exit_code() != 0) {
    console.note("Interrupted");
    die_if_ctrl_c_came();
    return interruption_exit_code();
  }
  if (on_desktop) {
    console.note("Press a key to close this window");
    wait_for_key();
  }
  return exit_code;
}
