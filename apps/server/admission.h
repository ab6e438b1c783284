#pragma once

#include <memory>
#include <mutex>

namespace fluister::server {

// Counts the requests that do work, from their first byte to their last.
class Admission {
 public:
  // Gives its place back when it ends.
  using Place = std::shared_ptr<void>;

  explicit Admission(int places) : places_(places) {}

  // Both throw a Refusal if there is no place.
  void check() const;
  Place enter();

  void close();
  bool is_closed() const;
  int running() const;

 private:
  void check_locked() const;

  const int places_;
  mutable std::mutex mutex_;
  int running_ = 0;
  bool closed_ = false;
};

}  // namespace fluister::server
