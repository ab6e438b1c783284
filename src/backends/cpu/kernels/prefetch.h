#pragma once

#include <cstddef>
#include <cstdint>

#if !defined(__GNUC__) && !defined(__clang__)
#include <xmmintrin.h>
#endif

// These have internal linkage, for the reason given in kernels.h.
namespace fluister::cpu {
namespace {

inline constexpr int kCacheLine = 64;

// The address is an integer because it may lie past the end of an array, where a pointer must not be moved.
inline void prefetch(std::uintptr_t address) {
  const auto* pointer = reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
#if defined(__GNUC__) || defined(__clang__)
  __builtin_prefetch(pointer);
#else
  _mm_prefetch(pointer, _MM_HINT_T0);
#endif
}

template <typename Element>
void prefetch(const Element* first, std::size_t count) {
  for (std::size_t offset = 0; offset < count * sizeof(Element); offset += kCacheLine)
    prefetch(reinterpret_cast<std::uintptr_t>(first) + offset);
}

}  // namespace
}  // namespace fluister::cpu
