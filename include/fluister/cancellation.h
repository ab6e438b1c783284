#pragma once

#include <atomic>

namespace fluister {

// A token for cancelling work. After request(), every call that was given the token throws an Error of kind
// `cancelled`.
class Cancellation {
 public:
  // Safe to call from any thread, and from a signal handler.
  void request() noexcept { requested_.store(true, std::memory_order_relaxed); }
  bool requested() const noexcept { return requested_.load(std::memory_order_relaxed); }

 private:
  std::atomic<bool> requested_ = false;
};

}  // namespace fluister
