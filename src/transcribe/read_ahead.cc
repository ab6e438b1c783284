#include "transcribe/read_ahead.h"

#include <system_error>

#include "base/errors.h"
#include "family/recognizer.h"

namespace fluister {

std::optional<AudioWindow> ReadAhead::poll(Blocking blocking) {
  try {
    return poll_or_throw(blocking);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    failure_ = std::current_exception();
    return std::nullopt;
  }
}

std::optional<AudioWindow> ReadAhead::poll_or_throw(Blocking blocking) {
  if (!is_busy()) {
    if (blocking == Blocking::allowed) return reader_.poll();
    try {
      pending_ = std::async(std::launch::async, [this] { return reader_.poll(); });
    } catch (const std::system_error& error) {
      fail_to_start_thread(error);
    }
  }
  if (pending_.wait_for(kTimeBetweenCancellationChecks) != std::future_status::ready) return std::nullopt;
  return pending_.get();
}

void ReadAhead::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace fluister
