#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/network/exchange.h"

// The server's sockets. Only this folder uses Boost.Asio and Boost.Beast.
//
// One thread, the network's, accepts all connections and does all reading and writing, without ever blocking on a
// client. A request gets a thread of its own only once it has arrived whole, and loses it when its reply is ready. So a
// client that is slow or idle costs a socket and a small buffer, and delays no one. A WebSocket or a plain TCP client
// keeps its thread, which sleeps until a message arrives.
//
// A client that the server waits for must keep up a minimum rate. Its connection has a time up to which it has kept
// up. That time starts at the present, and each byte moves it on by 1 / kMinBytesPerSecond, to at most twice the
// timeout ahead. The connection is closed when that time lies more than the timeout in the past. When the server has
// its maximum number of connections, a new one replaces the one that has been behind or silent for longest.
namespace fluister::server {

inline constexpr int kMinBytesPerSecond = 500;

class Network {
 public:
  struct Options {
    std::chrono::duration<double> client_timeout;
    // How much of a refused request is read and discarded. A client that sends its whole body before it reads would not
    // see the error if the rest were left unread.
    std::uint64_t max_discarded_bytes;
    Budget& memory;  // For the messages of WebSockets.
    std::function<void(std::string_view)> on_warning;
  };

  struct Handlers {
    std::function<std::unique_ptr<Exchange>()> http;
    Conversation tcp;
  };

  enum class Protocol { http, tcp };

  explicit Network(const Options& options);
  ~Network();

  // Binds a port, and returns its number, or none if that fails. Port 0 picks a free one.
  std::optional<int> listen(const std::string& host, int port, Protocol protocol);
  // Starts accepting connections. What the handlers use must stay alive until stop() has returned.
  void start(Handlers handlers);
  // The number of unfinished requests and conversations.
  int busy_connections() const;
  // Closes every connection, and waits for their threads.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fluister::server
