#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "fluister/cancellation.h"

namespace fluister::server {

// Limits how many transcriptions run at once.
//
// A POST request holds a Slot from the end of its upload until its reply is ready, so a slow upload holds none. There
// is no waiting queue: when all slots are taken, a request is refused with status 429, and the client retries. After
// close(), new requests are refused with status 503.
//
// All methods are thread-safe.
class Admission {
 public:
  // The slot is released when its last copy is destroyed.
  using Slot = std::shared_ptr<void>;

  explicit Admission(int slots) : slots_(slots) {}

  // Throws a Refusal if no slot is free, or after close(). It reserves nothing. It lets the server refuse a request
  // before the client sends the body, so a later enter() can still throw.
  void check() const;
  // Throws a Refusal if no slot is free.
  Slot enter();
  // Null if no slot is free.
  Slot try_entering();

  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_; }
  void expect_open() const;
  int running() const { return running_; }

 private:
  const int slots_;
  std::atomic<int> running_ = 0;
  std::atomic<bool> is_closed_ = false;
};

// The slot of a live stream, which is held only while audio arrives at a tenth of real time or faster. So a stream that
// is idle or trickles holds none.
class StreamSlot {
 public:
  StreamSlot(Admission& admission, const Cancellation& departure) : admission_(admission), departure_(departure) {}

  // Call it with the seconds of audio that have arrived, and regularly with 0. A stream cannot be retried, so this
  // waits a while for a slot before it throws a Refusal.
  void count_audio(double seconds);
  // Takes a slot in the same way, however little audio has arrived.
  void hold();
  void release() { slot_.reset(); }
  bool is_held() const { return slot_ != nullptr; }

 private:
  Admission& admission_;
  const Cancellation& departure_;
  Admission::Slot slot_;
  std::chrono::steady_clock::time_point period_start_ = std::chrono::steady_clock::now();
  double audio_in_period_ = 0;
};

}  // namespace fluister::server
