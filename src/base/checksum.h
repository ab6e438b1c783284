#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/files.h"
#include "base/thread_pool.h"
#include "fluister/cancellation.h"

namespace fluister {

// XXH3: it finds accidents as fast as memory can be read, and is no defence against intent.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);
inline std::uint64_t checksum(std::string_view text, std::uint64_t seed = 0) {
  return checksum(std::as_bytes(std::span(text)), seed);
}

// Bytes in memory, or else `size` bytes of a file, which then never become resident.
struct ByteRange {
  const std::byte* memory = nullptr;
  std::uint64_t size = 0;
  const InputFile* file = nullptr;
  std::uint64_t offset = 0;
};

// The same wherever the bytes are, and for any number of threads.
std::uint64_t checksum(std::span<const ByteRange> ranges, ThreadPool& threads, const Cancellation* cancellation);

}  // namespace fluister
