#include "server/admission.h"

#include <fmt/core.h>

#include <thread>

#include "server/network/refusal.h"

namespace fluister::server {
namespace {

constexpr std::chrono::seconds kStreamPeriod(5);
constexpr double kMinAudioInPeriod = 0.5;
constexpr std::chrono::seconds kMaxWaitForSlot(10);

Refusal no_free_slot(int slots) {
  return {429, "queue_full",
          fmt::format("The server is at its limit of requests, which is {} (--max-requests). Try again soon.", slots)};
}

}  // namespace

void Admission::expect_open() const {
  if (is_closed_) throw Refusal(503, "shutting_down", "The server is shutting down.");
}

void Admission::check() const {
  expect_open();
  if (running_ >= slots_) throw no_free_slot(slots_);
}

Admission::Slot Admission::try_entering() {
  for (int before = running_; before < slots_;) {
    if (running_.compare_exchange_weak(before, before + 1)) return {this, [](Admission* self) { --self->running_; }};
  }
  return nullptr;
}

Admission::Slot Admission::enter() {
  if (Slot slot = try_entering()) return slot;
  throw no_free_slot(slots_);
}

void StreamSlot::count_audio(double seconds) {
  audio_in_period_ += seconds;
  if (audio_in_period_ >= kMinAudioInPeriod) return hold();
  if (std::chrono::steady_clock::now() - period_start_ < kStreamPeriod) return;
  slot_.reset();
  period_start_ = std::chrono::steady_clock::now();
  audio_in_period_ = 0;
}

void StreamSlot::hold() {
  const auto end = std::chrono::steady_clock::now() + kMaxWaitForSlot;
  while (!slot_) {
    if (departure_.requested()) throw client_left();
    slot_ = std::chrono::steady_clock::now() < end ? admission_.try_entering() : admission_.enter();
    if (!slot_) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  period_start_ = std::chrono::steady_clock::now();
  audio_in_period_ = 0;
}

}  // namespace fluister::server
