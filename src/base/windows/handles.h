#pragma once

#include <windows.h>

#include <memory>
#include <system_error>

namespace fluister {

using OwnedHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

[[noreturn]] inline void throw_last_error() {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

inline void expect_done(BOOL succeeded) {
  if (succeeded == FALSE) throw_last_error();
}

// Windows functions report failure with either null or INVALID_HANDLE_VALUE.
inline OwnedHandle own(HANDLE handle) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE) throw_last_error();
  return {handle, CloseHandle};
}

}  // namespace fluister
