#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "fluister/cancellation.h"
#include "server/network/budget.h"

namespace fluister::server {

inline constexpr std::size_t kMaxMessageBytes = 16 << 20;

// A whole message of a WebSocket, or the next bytes of a plain TCP connection.
struct Message {
  std::string bytes;
  bool is_text = false;
  std::unique_ptr<Budget::Share> share;
};

// The client of a WebSocket or of a plain TCP connection, as the thread that serves it sees it. Once the client has
// left, receive() and send() throw client_left().
class Peer {
 public:
  virtual ~Peer() = default;

  // Returns none if nothing arrives within `longest_wait`. The client's time limits run only while this waits.
  virtual std::optional<Message> receive(std::chrono::milliseconds longest_wait) = 0;
  // Blocks while the client does not read. A WebSocket gets a text message.
  virtual void send(std::string bytes) = 0;
  // Is requested when the client leaves.
  virtual const Cancellation& departure() const = 0;
};

// Serves one client, on a thread of its own. The connection is closed when it returns.
using Conversation = std::function<void(Peer&)>;

}  // namespace fluister::server
