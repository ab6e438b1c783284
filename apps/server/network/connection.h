#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <set>
#include <thread>

#include "server/network/network.h"

namespace fluister::server {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using Socket = asio::ip::tcp::socket;
using SteadyClock = std::chrono::steady_clock;

class Connection;

// What the connections share.
struct Loop {
  Network::Options options;
  Network::Handlers handlers;
  std::set<Connection*> open;
  std::atomic<int> busy = 0;
  int alive = 0;  // A closed connection stays alive until its thread has ended.
  asio::io_context io{1};
};

// One socket, its time limits, and at most one worker thread. It lives as long as an operation or its worker is
// pending. Unless a comment says otherwise, only the network's thread calls these functions, and that thread destroys
// the object.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Loop& loop, Socket socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection();

  // Ends all pending operations, and tells the worker that the client has left.
  virtual void close();
  // Closes the connection if its client has fallen behind the minimum rate.
  void check_pace();
  // The time up to which the client has kept up, or that of its last bytes if that is earlier. None unless the server
  // is waiting for it.
  std::optional<SteadyClock::time_point> slow_since();

 protected:
  using Done = std::function<void()>;

  virtual bool waits_for_input() = 0;
  virtual std::chrono::duration<double> input_timeout() const { return loop_.options.client_timeout; }
  virtual void time_out() { close(); }

  // Passes on the next bytes, or none at the end of the input. After an error it closes the connection instead.
  void read(std::function<void(std::string_view)> on_bytes);
  // Calls `done` also if the write fails, which closes the connection.
  void write(std::string bytes, Done done);
  // Ends the output and discards the input, so that the client gets all that was sent and not a reset.
  void close_gently();

  // Runs `work` on a new thread, and then `done` on the network's.
  void run_worker(std::function<void()> work, Done done);
  // For the worker: runs `start` on the network's thread, and waits until that calls its argument. Throws client_left()
  // if the connection is closed.
  void await(const std::function<void(Done)>& start);

  void set_busy(bool is_busy);
  void count_input(std::size_t bytes);
  bool is_open() const { return !departure_.requested(); }

  Loop& loop_;
  Socket socket_;
  Cancellation departure_;
  SteadyClock::time_point input_time_ = SteadyClock::now();
  std::optional<SteadyClock::time_point> output_time_;  // Set during a write.
  bool is_closing_ = false;                             // Whether only the client's end of the connection is awaited.

 private:
  void move_on(SteadyClock::time_point& time, std::size_t bytes) const;
  void write_rest(std::size_t offset, Done done);
  void discard(std::uint64_t most_bytes);

  SteadyClock::time_point last_input_ = SteadyClock::now();
  std::string input_;
  std::size_t read_size_ = 1 << 10;  // It grows while reads fill it, so that an idle connection needs little memory.
  std::string output_;
  std::thread worker_;
  bool is_busy_ = false;
};

void serve_http(Loop& loop, Socket socket);
void serve_tcp(Loop& loop, Socket socket);

}  // namespace fluister::server
