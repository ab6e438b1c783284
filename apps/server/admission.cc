#include "server/admission.h"

#include "server/replies.h"

namespace fluister::server {

void Admission::check_locked() const {
  if (closed_) throw Refusal(503, "shutting_down", "The server is shutting down.");
  if (running_ < slots_) return;
  throw Refusal(
      429, "queue_full",
      fmt::format("The server already has {} requests, which is its limit (--max-requests). Try again soon.", slots_));
}

void Admission::check() const {
  const std::lock_guard lock(mutex_);
  check_locked();
}

Admission::Slot Admission::enter() {
  {
    const std::lock_guard lock(mutex_);
    check_locked();
    ++running_;
  }
  return {this, [](Admission* self) {
            const std::lock_guard lock(self->mutex_);
            --self->running_;
          }};
}

void Admission::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

bool Admission::is_closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

int Admission::running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

}  // namespace fluister::server
