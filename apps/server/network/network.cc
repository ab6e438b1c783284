#include "server/network/network.h"

#include <fmt/core.h>

#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>

#include "server/network/connection.h"
#include "this_process.h"

namespace fluister::server {
namespace {

constexpr std::uint64_t kMaxConnections = 4096;
// For the models, the library and the jobs. Each connection may also have one file open.
constexpr std::uint64_t kReservedFiles = 128;
constexpr std::chrono::milliseconds kPaceInterval{100};

// A browser that the server starts would otherwise keep the port in use after the server has ended.
template <typename AnySocket>
void keep_from_child_processes([[maybe_unused]] AnySocket& socket) {
#if !defined(_WIN32)
  ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
#endif
}

}  // namespace

struct Network::State {
  struct Listener {
    asio::ip::tcp::acceptor acceptor;
    Protocol protocol;
    bool is_accepting = false;
  };

  explicit State(const Options& options) : loop{options} {}

  // Returns false if every connection is being worked on.
  bool close_slowest() {
    Connection* slowest = nullptr;
    SteadyClock::time_point earliest = SteadyClock::time_point::max();
    for (Connection* connection : loop.open) {
      if (const auto time = connection->slow_since(); time && *time < earliest) {
        earliest = *time;
        slowest = connection;
      }
    }
    if (slowest != nullptr) slowest->close();
    return slowest != nullptr;
  }

  // After an error, such as a lack of descriptors, the next tick starts accepting again.
  void accept(Listener& listener) {
    listener.is_accepting = true;
    listener.acceptor.async_accept([this, &listener](ErrorCode error, Socket socket) {
      listener.is_accepting = false;
      if (error || is_stopping) return;
      accept(listener);
      if (loop.open.size() >= max_connections && !close_slowest()) return;
      keep_from_child_processes(socket);
      socket.set_option(asio::ip::tcp::no_delay(true), error);
      (listener.protocol == Protocol::http ? serve_http : serve_tcp)(loop, std::move(socket));
    });
  }

  void tick() {
    if (is_stopping && loop.alive == 0) return;
    timer.expires_after(is_stopping ? std::chrono::milliseconds(1) : kPaceInterval);
    timer.async_wait([this](ErrorCode) { tick(); });
    for (Listener& listener : listeners) {
      if (!listener.is_accepting && !is_stopping) accept(listener);
    }
    // Closing a connection takes it out of the set.
    for (Connection* connection : std::vector(loop.open.begin(), loop.open.end()))
      is_stopping ? connection->close() : connection->check_pace();
  }

  // An exception drops the connection whose handler threw it, and no other.
  void run() {
    while (!loop.io.stopped()) {
      try {
        loop.io.run();
      } catch (const std::exception& error) {
        loop.options.on_warning(fmt::format("A connection was dropped: {}", error.what()));
      }
    }
  }

  Loop loop;
  std::list<Listener> listeners;
  asio::steady_timer timer{loop.io};
  std::uint64_t max_connections =
      (std::max(cli::raise_limit_on_open_files(2 * kMaxConnections + kReservedFiles), 2 * kReservedFiles) -
       kReservedFiles) /
      2;
  bool is_stopping = false;
  std::thread thread;
};

Network::Network(const Options& options) : state_(std::make_unique<State>(options)) {}

Network::~Network() { stop(); }

std::optional<int> Network::listen(const std::string& host, int port, Protocol protocol) {
  using asio::ip::tcp;
  ErrorCode error;
  tcp::resolver resolver(state_->loop.io);
  for (const auto& entry : resolver.resolve(host, std::to_string(port), tcp::resolver::numeric_service, error)) {
    const tcp::endpoint endpoint = entry.endpoint();
    tcp::acceptor acceptor(state_->loop.io);
    acceptor.open(endpoint.protocol(), error);
    if (error) continue;
    keep_from_child_processes(acceptor);
#if !defined(_WIN32)  // There it would let a second server bind the same port.
    acceptor.set_option(tcp::acceptor::reuse_address(true));
#endif
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false), error);
    acceptor.bind(endpoint, error);
    if (!error) acceptor.listen(tcp::acceptor::max_listen_connections, error);
    if (error) continue;
    state_->listeners.push_back({std::move(acceptor), protocol});
    return state_->listeners.back().acceptor.local_endpoint().port();
  }
  return std::nullopt;
}

void Network::start(Handlers handlers) {
  state_->loop.handlers = std::move(handlers);
  state_->tick();
  state_->thread = std::thread([this] { state_->run(); });
}

int Network::busy_connections() const { return state_->loop.busy; }

void Network::stop() {
  if (!state_->thread.joinable()) return;
  asio::post(state_->loop.io, [this] {
    state_->is_stopping = true;
    for (State::Listener& listener : state_->listeners) listener.acceptor.close();
    state_->timer.cancel();
  });
  state_->thread.join();
}

}  // namespace fluister::server
