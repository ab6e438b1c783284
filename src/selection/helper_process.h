#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fluister/cancellation.h"

// A child process, and the channel over which it exchanges packets with its parent: a socket pair on POSIX, and a named
// pipe on Windows. jobs.h describes the protocol.
//
// The child has its own process group, so that Ctrl-C reaches only the parent and does not look like a crash of the
// device. The destructor kills the child, but waits for it only briefly, because a process that hangs in a driver may
// not die. On Linux and Windows, the system also kills the child when the parent dies.
namespace fluister {

using Packet = std::vector<std::uint8_t>;

inline constexpr std::size_t kMaxPacketSize = std::size_t{1} << 16;

struct ProcessEnd {
  std::string description;  // Such as "crashed (Segmentation fault)".
  bool killed = false;
};

class HelperProcess {
 public:
  // Starts `program` with kDeviceHelperFlag. Its output goes to this process's standard error. Throws
  // std::system_error.
  explicit HelperProcess(const std::filesystem::path& program);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  void send(const Packet& packet) const;

  // Returns the next packet, an empty packet if the helper has exited, or nothing if `seconds` pass first.
  std::optional<Packet> receive(double seconds, const Cancellation* cancellation) const;

  // Describes how the helper exited. Call it after receive() has returned an empty packet.
  ProcessEnd ending();

 private:
  struct Child;
  std::unique_ptr<Child> child_;
};

// The helper calls these two. receive_from_parent() also arranges for the helper to die with its parent. It returns an
// empty packet if the program was not started as a helper.
Packet receive_from_parent();
void send_to_parent(const Packet& packet);

}  // namespace fluister
