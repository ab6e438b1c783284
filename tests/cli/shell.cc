#include "cli/shell.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <utility>

#include "base/files.h"

namespace fluister {

// This limit only keeps a broken test from hanging. It leaves time to download a model on a slow connection.
constexpr std::chrono::minutes kLongestWait(15);

Shell::Shell(const std::filesystem::path& folder, const std::string& command) {
  // Hide all modules and drivers, so that no result depends on which device wins a benchmark.
  const std::string script = fmt::format(
      "unset FLUISTER_ONNX_PLUGINS; "
      "export FLUISTER_MODULES=none FLUISTER_ONNXRUNTIME=none VK_ICD_FILENAMES=none OCL_ICD_VENDORS=none; "
      R"(cd "$1" && exec >"$2" 2>"$3" && PATH="$4:$PATH" && CLIPS="$5" && export FLUISTER_CACHE="$6" || exit; {})",
      command);
  const std::filesystem::path output = streams_.write("output", "");
  const std::filesystem::path errors = streams_.write("errors", "");
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("Cannot make a pipe.");
  std::signal(SIGPIPE, SIG_IGN);
  process_ = ::fork();
  if (process_ < 0) throw std::runtime_error("Cannot start a process.");
  if (process_ == 0) {
    ::setpgid(0, 0);
    std::signal(SIGPIPE, SIG_DFL);
    ::dup2(ends[0], STDIN_FILENO);
    ::execl("/bin/sh", "sh", "-c", script.c_str(), "sh", folder.c_str(), output.c_str(), errors.c_str(),
            FLUISTER_PROGRAM_DIR, FLUISTER_SOURCE_DIR "/tests/data", FLUISTER_TEST_CACHE, nullptr);
    ::_exit(127);
  }
  ::close(ends[0]);
  input_ = ends[1];
}

Shell::~Shell() {
  if (input_ >= 0) ::close(input_);
  if (process_ < 0) return;
  ::kill(-process_, SIGKILL);
  send(SIGKILL);  // The child may not have created its process group yet.
  ::waitpid(process_, nullptr, 0);
}

void Shell::feed(std::string_view bytes) const {
  if (::write(input_, bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw std::runtime_error("The command does not read its input.");
  }
}

void Shell::send(int signal) const {
  if (process_ > 0) ::kill(process_, signal);
}

std::string Shell::output() const { return read_file(streams_ / "output", 1 << 20); }

bool Shell::wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (process_ > 0 && !condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("The command hangs.");
    if (::waitpid(process_, &status_, WNOHANG) == process_) process_ = -1;
    ::usleep(5000);
  }
  return process_ > 0;
}

Outcome Shell::finish() {
  ::close(std::exchange(input_, -1));
  wait_until([] { return false; });
  return {.exit_code = WIFEXITED(status_) ? WEXITSTATUS(status_) : -WTERMSIG(status_),
          .output = output(),
          .errors = read_file(streams_ / "errors", 1 << 20)};
}

}  // namespace fluister
