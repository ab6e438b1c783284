#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fluister/cancellation.h"

// A child process, and the packets that it exchanges with its parent.
namespace fluister {

using Packet = std::vector<std::uint8_t>;

inline constexpr std::size_t kMaxPacketSize = std::size_t{1} << 16;

struct ProcessEnd {
  std::string words;  // Such as "crashed (Segmentation fault)".
  bool killed = false;
};

class HelperProcess {
 public:
  // Starts `program` with kDeviceHelperFlag. What it prints goes to our standard error. Throws std::system_error.
  explicit HelperProcess(const std::filesystem::path& program);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  void send(const Packet& packet) const;

  // None if nothing came in time. Empty once the helper has ended.
  std::optional<Packet> receive(double seconds, const Cancellation* cancellation) const;

  ProcessEnd ending();

 private:
  struct Child;
  std::unique_ptr<Child> child_;
};

// The helper's side. The first also ties its life to the parent's, and gives an empty packet if there is no parent.
Packet receive_from_parent();
void send_to_parent(const Packet& packet);

}  // namespace fluister
