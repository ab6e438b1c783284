#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/files.h"
#include "base/thread_pool.h"
#include "fluister/cancellation.h"

namespace fluister {

// XXH3. It detects accidental damage as fast as memory can be read, but is not a cryptographic hash.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);
inline std::uint64_t checksum(std::string_view text, std::uint64_t seed = 0) {
  return checksum(std::as_bytes(std::span(text)), seed);
}

// Bytes in memory or, if `memory` is null, a range of a file. A file is read in pieces and never becomes resident.
struct ByteRange {
  const std::byte* memory = nullptr;
  std::uint64_t size = 0;
  const InputFile* file = nullptr;
  std::uint64_t offset = 0;
};

// The result does not depend on whether a range is in memory or in a file, or on the number of threads.
std::uint64_t checksum(std::span<const ByteRange> ranges, ThreadPool& threads, const Cancellation* cancellation);

}  // namespace fluister
