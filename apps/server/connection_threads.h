#pragma once

#include <httplib.h>

#include <future>
#include <list>
#include <system_error>

namespace fluister::server {

// A thread for each connection. The library's pool that grows can leave one waiting behind a long request, and in a
// fixed pool each thread's share of the allocator fills up over thousands of requests.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(std::size_t most) : most_(most) {}

  bool enqueue(std::function<void()> serve_connection) override {
    const auto has_ended = [](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    threads_.remove_if(has_ended);
    for (; threads_.size() >= most_; threads_.remove_if(has_ended))
      threads_.front().wait_for(std::chrono::milliseconds(10));
    try {
      threads_.push_back(std::async(std::launch::async, std::move(serve_connection)));
      return true;
    } catch (const std::system_error&) {
      return false;  // The connection is closed.
    }
  }

  void shutdown() override { threads_.clear(); }

 private:
  std::size_t most_;
  std::list<std::future<void>> threads_;
};

}  // namespace fluister::server
