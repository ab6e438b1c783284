#pragma once

#include <memory>
#include <mutex>

namespace fluister::server {

// Limits how many transcription requests run at once, and lets the server drain them at shutdown.
//
// Each POST request and each live connection holds a Slot from before its upload is read until its reply has been sent.
// There is no waiting queue: when all slots are taken, a request is refused with status 429, and the client retries.
// After close(), requests are refused with status 503, and serve() stops once running() reaches 0.
//
// All methods are thread-safe.
class Admission {
 public:
  // The slot is released when its last copy is destroyed.
  using Slot = std::shared_ptr<void>;

  explicit Admission(int slots) : slots_(slots) {}

  // Both throw a Refusal if no slot is free, or after close(). check() reserves nothing. It lets the server refuse a
  // request before the client sends the body, so a later enter() can still throw.
  void check() const;
  Slot enter();

  void close();
  bool is_closed() const;
  int running() const;

 private:
  void check_locked() const;

  const int slots_;
  mutable std::mutex mutex_;
  int running_ = 0;
  bool closed_ = false;
};

}  // namespace fluister::server
