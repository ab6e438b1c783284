#pragma once

#include <exception>
#include <future>
#include <optional>

#include "audio/window_reader.h"

namespace fluister {

// Polls a WindowReader so that trouble with the audio does not hold back the text of earlier windows.
//
// A pipe can stall. So while earlier windows are being transcribed, each read runs on a thread of its own, and poll()
// waits for it only briefly. The reader belongs to that thread until the read is done. The destructor waits for it.
//
// A read can also fail. The error is kept until rethrow_failure(), so that all audio before it is transcribed first.
class ReadAhead {
 public:
  explicit ReadAhead(WindowReader& reader) : reader_(reader) {}

  // Whether more windows may come.
  bool is_open() const { return is_busy() || (!reader_.ended() && !failure_); }
  // While this is true, nobody else may use the reader.
  bool is_busy() const { return pending_.valid(); }
  bool has_failed() const { return failure_ != nullptr; }

  enum class Blocking { allowed, forbidden };
  std::optional<AudioWindow> poll(Blocking blocking);

  void rethrow_failure() const;

 private:
  std::optional<AudioWindow> poll_or_throw(Blocking blocking);

  WindowReader& reader_;
  std::future<std::optional<AudioWindow>> pending_;
  std::exception_ptr failure_;
};

}  // namespace fluister
