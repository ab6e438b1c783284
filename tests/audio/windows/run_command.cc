#include "audio/run_command.h"

#include <array>
#include <cstdlib>

#include "base/system.h"

namespace fluister {

int run_command(const std::string& command) {
  // Under Wine the programs are those of the system around it, for which cmd would not wait.
  auto* spawn =
      reinterpret_cast<int (*)(const char* const*, int wait)>(SharedLibrary("ntdll.dll").find("__wine_unix_spawnvp"));
  auto* unix_name =
      reinterpret_cast<char* (*)(const wchar_t*)>(SharedLibrary("kernel32.dll").find("wine_get_unix_file_name"));
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own.
  if (spawn == nullptr) return std::system(command.c_str());
  const std::string script = R"(cd "$0" && )" + command;
  const std::array<const char*, 5> arguments = {"/bin/sh", "-c", script.c_str(),
                                                unix_name(std::filesystem::current_path().c_str())};
  return spawn(arguments.data(), 1);
}

}  // namespace fluister
