#pragma once

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <system_error>
#include <utility>

#include "fluister/cancellation.h"
#include "fluister/error.h"

namespace fluister {

template <typename... Arguments>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(kind, fmt::format(format, std::forward<Arguments>(arguments)...));
}

[[noreturn]] inline void fail_to_start_thread(const std::system_error& error) {
  fail(ErrorKind::device, "Cannot start a thread: {}. Use fewer threads.", error.what());
}

// Gives a note or a warning to `listener`, if there is one.
template <typename... Arguments>
void say(const std::function<void(std::string_view)>& listener, fmt::format_string<Arguments...> format,
         Arguments&&... arguments) {
  if (listener) listener(fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline void throw_if_cancelled(const Cancellation* cancellation) {
  if (cancellation != nullptr && cancellation->requested()) throw Error(ErrorKind::cancelled, "Cancelled.");
}

}  // namespace fluister
