#pragma once

#include <fmt/core.h>

#include <utility>

#include "fluister/error.h"

namespace fluister::cli {

template <typename... Arguments>
[[noreturn]] void fail_usage(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorKind::invalid_argument, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <typename... Arguments>
[[noreturn]] void fail_file(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorKind::file, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace fluister::cli
