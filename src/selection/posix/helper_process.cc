#include "selection/helper_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__APPLE__)
extern char** environ;
#else
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "base/errors.h"
#include "fluister/devices.h"

namespace fluister {
namespace {

constexpr int kHelpersSocket = 3;
constexpr int kPollMilliseconds = 20;

// Calls `move(offset, count)` until `size` bytes are transferred. Returns false if the peer has closed the socket.
template <typename Move>
bool move_all(std::size_t size, const Move& move) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = move(done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

// Sends the packet's size and then its bytes, because macOS has no SOCK_SEQPACKET for local sockets. A failure is
// ignored: the caller notices a dead peer when no answer comes.
void send_on(int socket, const Packet& packet) {
  const std::size_t size = packet.size();
  Packet bytes(sizeof size + size);
  std::memcpy(bytes.data(), &size, sizeof size);
  std::copy(packet.begin(), packet.end(), bytes.begin() + sizeof size);
  move_all(bytes.size(),
           [&](std::size_t offset, std::size_t count) { return ::send(socket, &bytes[offset], count, MSG_NOSIGNAL); });
}

Packet receive_on(int socket) {
  const auto fill = [&](void* to, std::size_t size) {
    return move_all(size, [&](std::size_t offset, std::size_t count) {
      return ::recv(socket, static_cast<char*>(to) + offset, count, 0);
    });
  };
  std::size_t size = 0;
  if (!fill(&size, sizeof size) || size > kMaxPacketSize) return {};
  Packet packet(size);
  return fill(packet.data(), size) ? packet : Packet();
}

// Returns 0, or an errno value.
int open_socket_pair(std::array<int, 2>& ends) {
#if defined(SOCK_CLOEXEC)
  return ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
#else
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return errno;
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  return 0;
#endif
}

// Returns 0, or an errno value.
int spawn(const std::filesystem::path& program, int socket, pid_t& child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, kHelpersSocket);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // The child gets its own process group, so that Ctrl-C does not look like a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string name = "fluister";
  std::string flag(kDeviceHelperFlag);
  const std::array<char*, 3> arguments = {name.data(), flag.data(), nullptr};
  const int error = posix_spawn(&child, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Waits about a second at most, because a process that hangs in a driver may survive even SIGKILL.
std::optional<int> wait_briefly(pid_t& process) {
  for (int milliseconds = 0; milliseconds < 1000; ++milliseconds) {
    int status = 0;
    const pid_t ended = ::waitpid(process, &status, WNOHANG);
    if (ended != 0) {
      process = 0;
      return ended > 0 ? std::optional(status) : std::nullopt;
    }
    ::usleep(1000);
  }
  return std::nullopt;
}

}  // namespace

struct HelperProcess::Child {
  int socket = -1;
  pid_t process = 0;
};

HelperProcess::HelperProcess(const std::filesystem::path& program) : child_(std::make_unique<Child>()) {
  std::array<int, 2> ends{};
  if (const int error = open_socket_pair(ends)) throw std::system_error(error, std::generic_category());
  const int error = spawn(program, ends[1], child_->process);
  ::close(ends[1]);
  if (error != 0) {
    ::close(ends[0]);
    throw std::system_error(error, std::generic_category());
  }
  child_->socket = ends[0];
}

HelperProcess::~HelperProcess() {
  if (child_->process != 0 && ::waitpid(child_->process, nullptr, WNOHANG) == 0) {
    ::kill(child_->process, SIGKILL);
    wait_briefly(child_->process);
  }
  ::close(child_->socket);
}

void HelperProcess::send(const Packet& packet) const { send_on(child_->socket, packet); }

std::optional<Packet> HelperProcess::receive(double seconds, const Cancellation* cancellation) const {
  // The time-out counts polls rather than clock time, so that it does not expire while a laptop is asleep.
  for (std::int64_t polls = 0; static_cast<double>(polls * kPollMilliseconds) < 1000 * seconds; ++polls) {
    throw_if_cancelled(cancellation);
    pollfd waiting = {.fd = child_->socket, .events = POLLIN};
    if (::poll(&waiting, 1, kPollMilliseconds) > 0) return receive_on(child_->socket);
  }
  return std::nullopt;
}

ProcessEnd HelperProcess::ending() {
  const std::optional<int> status = wait_briefly(child_->process);
  if (!status) return {"crashed"};
  if (!WIFSIGNALED(*status)) return {fmt::format("ended its process (exit code {})", WEXITSTATUS(*status))};
  return {fmt::format("crashed ({})", ::strsignal(WTERMSIG(*status))), WTERMSIG(*status) == SIGKILL};
}

Packet receive_from_parent() {
#if defined(PR_SET_PDEATHSIG)
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  ::fcntl(kHelpersSocket, F_SETFD, FD_CLOEXEC);
  return receive_on(kHelpersSocket);
}

void send_to_parent(const Packet& packet) { send_on(kHelpersSocket, packet); }

}  // namespace fluister
