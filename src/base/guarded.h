#pragma once

#include <new>

#include "fluister/error.h"

namespace fluister {

// Calls `function` and turns std::bad_alloc into an Error. The entry points of the public API use it.
template <typename Function>
decltype(auto) guarded(const Function& function) {
  try {
    return function();
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::out_of_memory, "Out of memory. Use a smaller model or fewer beams.");
  }
}

}  // namespace fluister
