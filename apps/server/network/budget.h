#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "server/network/refusal.h"

namespace fluister::server {

// Limits the bytes of memory or of disk that all clients together can make the server hold. The first bytes of each
// share do not count, so that large requests cannot shut out small ones. Thread-safe.
class Budget {
 public:
  Budget(std::uint64_t total, std::uint64_t uncounted) : total_(total), uncounted_(uncounted) {}

  // The bytes of one request or message. The destructor gives them back.
  class Share {
   public:
    explicit Share(Budget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { budget_.used_ -= counted(); }

    // Throws a Refusal if that exceeds the budget.
    void grow(std::uint64_t bytes) {
      const std::uint64_t before = counted();
      size_ += bytes;
      const std::uint64_t used = budget_.used_ += counted() - before;
      if (counted() > before && used > budget_.total_)
        throw Refusal(429, "queue_full", "The server is receiving too much at once (--max-requests). Try again soon.");
    }

   private:
    std::uint64_t counted() const { return size_ - std::min(size_, budget_.uncounted_); }

    Budget& budget_;
    std::uint64_t size_ = 0;
  };

 private:
  std::uint64_t total_;
  std::uint64_t uncounted_;
  std::atomic<std::uint64_t> used_ = 0;
};

}  // namespace fluister::server
