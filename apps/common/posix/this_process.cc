#include "this_process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <mach-o/dyld.h>
#elif defined(__GLIBC__)
#include <malloc.h>
#endif

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <iterator>
#include <string>

namespace fluister::cli {
namespace {

// A second SIGINT within this time counts as a duplicate. Programs such as timeout send a signal twice: to the child,
// and to its process group.
constexpr std::int64_t kDuplicateSignalMilliseconds = 100;

Cancellation cancellation;
bool is_expected = false;
std::atomic<int> first_signal = 0;
std::atomic<std::int64_t> first_signal_time = 0;

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void die_of_ctrl_c() {
  std::signal(SIGINT, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::raise(SIGINT);
  ::_exit(128 + SIGINT);  // Reached in a container's PID 1, which the default action does not kill.
}

void interrupt(int signal) {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = std::int64_t{time.tv_sec} * 1000 + time.tv_nsec / 1'000'000;
  if (first_signal == 0) {
    first_signal_time = now;
    first_signal = signal;
    cancellation.request();
  } else if (signal == SIGINT && now - first_signal_time > kDuplicateSignalMilliseconds) {
    die_of_ctrl_c();
  }
}

// Opens /dev/null in place of each closed standard stream. Otherwise the next file to be opened would get the stream's
// descriptor, and receive its output.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The access mode is the opposite of the stream's, so that using the stream still fails.
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

void prepare_process() {
  occupy_closed_streams();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  // SA_RESTART is not set, so that a call that is blocked on a pipe returns.
  struct sigaction action {};
  action.sa_handler = interrupt;
  sigfillset(&action.sa_mask);
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  const bool under_nohup = hangup.sa_handler == SIG_IGN;
  if (!under_nohup) ::sigaction(SIGHUP, &action, nullptr);
}

std::vector<std::string> arguments_of(int count, char** arguments) { return {arguments, arguments + count}; }

const Cancellation& interruption() { return cancellation; }

void interrupt_work() { cancellation.request(); }

void expect_interruption() { is_expected = true; }

int interruption_exit_code() { return first_signal == 0 || is_expected ? 0 : 128 + first_signal; }

void die_if_ctrl_c_came() {
  if (interruption_exit_code() == 128 + SIGINT) die_of_ctrl_c();
}

std::error_code write_all(Stream stream, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(static_cast<int>(stream), text.data(), text.size());
    if (count < 0 && errno == EAGAIN && first_signal == 0) {
      ::usleep(10'000);  // The parent made its pipe non-blocking.
    } else if (count < 0 && (errno != EINTR || first_signal != 0)) {
      return last_error();
    }
    if (count > 0) text.remove_prefix(count);
  }
  return {};
}

bool can_redraw(Stream stream) {
  const char* terminal = std::getenv("TERM");
  return ::isatty(static_cast<int>(stream)) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::error_code try_writing_in(const std::filesystem::path& folder) {
  std::string path = (folder / ".fluister-XXXXXX").string();
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) return last_error();
  const std::error_code error = ::write(descriptor, "\n", 1) == 1 ? std::error_code() : last_error();
  ::close(descriptor);
  ::unlink(path.c_str());
  return error;
}

std::filesystem::path whole_path(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

std::uint64_t raise_limit_on_open_files(std::uint64_t wanted) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised = {std::min<rlim_t>(wanted, limit.rlim_max), limit.rlim_max};
  if (raised.rlim_cur > limit.rlim_cur && ::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  return std::min<std::uint64_t>(limit.rlim_cur, wanted);
}

void return_freed_memory() {
#if defined(__GLIBC__)
  ::mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

std::filesystem::path own_program() {
#if defined(__APPLE__)
  std::string name(PATH_MAX, '\0');
  std::uint32_t size = PATH_MAX;
  return ::_NSGetExecutablePath(name.data(), &size) == 0 ? name.c_str() : "";
#else
  return "/proc/self/exe";
#endif
}

std::filesystem::path standard_input_path() { return "/dev/stdin"; }

std::string read_standard_input() { return {std::istreambuf_iterator<char>(std::cin), {}}; }

}  // namespace fluister::cli
