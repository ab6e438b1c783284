#pragma once

#include <httplib.h>

#include <future>
#include <list>
#include <system_error>

namespace fluister::server {

// Starts a new thread for each connection, in place of cpp-httplib's thread pool.
//
// Neither kind of pool works here. The growing pool can leave a connection waiting behind a long request. In a fixed
// pool, each thread's allocator arena fills up over thousands of requests.
//
// Only the thread that accepts connections calls these methods, so they need no lock. When `max_threads` are running,
// enqueue() blocks until one ends, and new connections wait in the listen backlog. shutdown() waits for all threads,
// because the destructor of a future from std::async does.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(std::size_t max_threads) : max_threads_(max_threads) {}

  bool enqueue(std::function<void()> serve_connection) override {
    const auto has_ended = [](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    threads_.remove_if(has_ended);
    for (; threads_.size() >= max_threads_; threads_.remove_if(has_ended))
      threads_.front().wait_for(std::chrono::milliseconds(10));
    try {
      threads_.push_back(std::async(std::launch::async, std::move(serve_connection)));
      return true;
    } catch (const std::system_error&) {
      return false;  // cpp-httplib then closes the connection.
    }
  }

  void shutdown() override { threads_.clear(); }

 private:
  std::size_t max_threads_;
  std::list<std::future<void>> threads_;
};

}  // namespace fluister::server
