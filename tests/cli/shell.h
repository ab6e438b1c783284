#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "support/temporary_folder.h"

namespace fluister {

struct Outcome {
  int exit_code = 0;  // If a signal killed the process, the negated number of that signal.
  std::string output;
  std::string errors;
};

// A shell command that runs in `folder`, where `fluister` is the built program and $CLIPS the folder of test clips.
// FLUISTER_CACHE is a folder that the tests share. Its standard input is a pipe that stays open until finish().
class Shell {
 public:
  Shell(const std::filesystem::path& folder, const std::string& command);
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell();

  void feed(std::string_view bytes) const;
  // The signal reaches the program only if the command starts it with `exec`.
  void send(int signal) const;
  std::string output() const;

  // Returns false if the command ends first.
  bool wait_until(const std::function<bool()>& condition);
  Outcome finish();

 private:
  TemporaryFolder streams_;
  pid_t process_ = -1;
  int input_ = -1;
  int status_ = 0;
};

}  // namespace fluister
