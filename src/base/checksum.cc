#include "base/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/memory.h"

namespace fluister {
namespace {

// Small enough that a piece that is read from a file stays in the L2 cache.
constexpr std::uint64_t kPieceBytes = std::uint64_t{256} << 10;
// A task covers whole large pages, because threads that fault on the same page of a mapping block each other.
constexpr int kPiecesPerTask = 32;

}  // namespace

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t checksum(std::span<const ByteRange> ranges, ThreadPool& threads, const Cancellation* cancellation) {
  std::vector<ByteRange> pieces;
  for (const ByteRange& range : ranges) {
    for (std::uint64_t done = 0; done < range.size; done += kPieceBytes) {
      pieces.push_back({range.memory ? range.memory + done : nullptr, std::min(kPieceBytes, range.size - done),
                        range.file, range.offset + done});
    }
  }
  const auto count = static_cast<int>(pieces.size());
  std::vector<std::uint64_t> sums(count);
  std::vector<Buffer> buffers(threads.size());
  threads.for_each(divide_up(count, kPiecesPerTask), [&](int task, int thread) {
    throw_if_cancelled(cancellation);
    for (int index = task * kPiecesPerTask; index < std::min(count, (task + 1) * kPiecesPerTask); ++index) {
      ByteRange& piece = pieces[index];
      if (piece.memory == nullptr) {
        piece.file->read(piece.offset, {buffers[thread].reserve<std::byte>(kPieceBytes), piece.size});
        piece.memory = buffers[thread].as<std::byte>();
      }
      sums[index] = checksum({piece.memory, piece.size});
    }
  });
  return checksum(std::as_bytes(std::span(sums)));
}

}  // namespace fluister
