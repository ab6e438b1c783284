#include "base/memory.h"

#include <algorithm>

#include "base/errors.h"
#include "base/system.h"

namespace fluister {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kLargestChunk = std::size_t{128} << 20;
// A multiple of the small page size of every supported system.
constexpr std::size_t kPageMultiple = std::size_t{64} << 10;

void advise_whole_pages(const Buffer& buffer, PageAdvice advice) {
  void* start = buffer.as<void>();
  std::size_t room = buffer.size();
  if (std::align(kPageMultiple, kPageMultiple, start, room) == nullptr) return;
  advise({static_cast<std::byte*>(start), room / kPageMultiple * kPageMultiple}, advice);
}

}  // namespace

Buffer::Buffer(std::size_t bytes, Pages pages) : size_(bytes) {
  const bool large = pages == Pages::large && bytes >= kLargePage;
  data_.reset(allocate_aligned(std::max(bytes, kCacheLine), large ? kLargePage : kCacheLine));
  if (!data_) {
    fail(ErrorKind::out_of_memory, "Out of memory: {} MB more were needed. Use a smaller model.", (bytes >> 20) + 1);
  }
  // Some systems use large pages by default, which would commit all of a sparsely used buffer.
  if (bytes >= kLargePage) advise_whole_pages(*this, large ? PageAdvice::large : PageAdvice::small);
}

void Buffer::discard() { advise_whole_pages(*this, PageAdvice::discard); }

void Buffer::Free::operator()(void* data) const { free_aligned(data); }

std::byte* Arena::allocate(std::size_t bytes) {
  bytes = round_up(bytes, kCacheLine);
  if (chunks_.empty() || used_ + bytes > chunks_.back().size()) {
    chunks_.emplace_back(std::max(bytes, std::min(total_, kLargestChunk)), Pages::large);
    used_ = 0;
  }
  total_ += bytes;
  used_ += bytes;
  return chunks_.back().as<std::byte>() + (used_ - bytes);
}

}  // namespace fluister
