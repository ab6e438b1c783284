#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/memory.h"

namespace fluister {
namespace {

// Large enough that the C library makes a new mapping for it.
constexpr std::size_t kBufferBytes = 32 * kLargePage;

std::size_t resident_bytes(const Buffer& buffer) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(buffer.as<void>()) % page;
  std::vector<unsigned char> states(divide_up(lead + buffer.size(), page));
  EXPECT_EQ(::mincore(buffer.as<std::byte>() - lead, lead + buffer.size(), states.data()), 0);
  return page * std::count_if(states.begin(), states.end(), [](unsigned char state) { return (state & 1) != 0; });
}

// If the system uses large pages by default, each write would commit one. That can still happen at the buffer's two
// ends.
TEST(Buffer, CostsOnlyTheSmallPagesThatAreTouched) {
  const Buffer buffer(kBufferBytes);
  for (std::size_t at = 0; at < buffer.size(); at += kLargePage) buffer.as<char>()[at] = 1;
  EXPECT_LT(resident_bytes(buffer), 4 * kLargePage);
}

TEST(Buffer, GivesDiscardedPagesBack) {
  Buffer buffer(kBufferBytes);
  std::fill_n(buffer.as<char>(), buffer.size(), 1);
  ASSERT_GT(resident_bytes(buffer), buffer.size() / 2);
  buffer.discard();
  EXPECT_LT(resident_bytes(buffer), kLargePage);
}

TEST(Buffer, DiscardsNothingOfItsNeighbours) {
  std::vector<Buffer> buffers;
  for (std::size_t size = 1; size < 300'000; size += 9973) {
    std::fill_n(buffers.emplace_back(size).as<char>(), size, 1);
  }
  for (std::size_t index = 0; index < buffers.size(); index += 2) buffers[index].discard();
  for (std::size_t index = 1; index < buffers.size(); index += 2) {
    const Buffer& kept = buffers[index];
    EXPECT_EQ(std::count(kept.as<char>(), kept.as<char>() + kept.size(), 1), kept.size());
  }
}

}  // namespace
}  // namespace fluister
