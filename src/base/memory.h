#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace fluister {

template <typename Integer>
constexpr Integer divide_up(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename Integer>
constexpr Integer round_up(Integer value, Integer multiple) {
  return divide_up(value, multiple) * multiple;
}

inline constexpr std::size_t kLargePage = std::size_t{2} << 20;

// Large (huge) pages save page faults and TLB misses, but commit memory 2 MB at a time. Use them for buffers that will
// be filled completely.
enum class Pages { small, large };

// Uninitialized memory, aligned to a cache line. Pages that are never touched cost nothing.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes, Pages pages = Pages::small);

  std::size_t size() const { return size_; }

  template <typename Element>
  Element* as() const {
    return static_cast<Element*>(data_.get());
  }

  // Makes room for `count` elements. The contents are lost if the buffer has to grow.
  template <typename Element>
  Element* reserve(std::size_t count) {
    if (count * sizeof(Element) > size_) *this = Buffer(std::max(count * sizeof(Element), 2 * size_));
    return as<Element>();
  }

  // Discards the contents and lets the system reclaim the pages. Linux does that at once, and Windows when it needs the
  // memory.
  void discard();

 private:
  struct Free {
    void operator()(void* data) const;
  };
  std::unique_ptr<void, Free> data_;
  std::size_t size_ = 0;
};

// A bump allocator that packs many allocations with the same lifetime into large pages.
class Arena {
 public:
  std::byte* allocate(std::size_t bytes);

 private:
  std::vector<Buffer> chunks_;
  std::size_t used_ = 0;  // Bytes used in the last chunk.
  std::size_t total_ = 0;
};

}  // namespace fluister
