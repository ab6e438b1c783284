#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>

#include "backends/cpu/workers.h"
#include "backends/gpu/driver.h"
#include "backends/gpu/variants.h"
#include "fluister/timings.h"
#include "graph/constants.h"

namespace fluister::gpu {

// The only head size that the attention kernels have.
inline constexpr int kHeadSize = BLOCK;

constexpr int blocks_in(int width) { return divide_up(width, BLOCK); }
constexpr std::size_t packed_row_bytes(int blocks) { return sizeof(std::uint32_t) * PACKED_ROW_WORDS(blocks); }
constexpr std::size_t float_row_bytes(int blocks) { return sizeof(float) * BLOCK * blocks; }

struct Context;

// A buffer that grows on demand. Its contents are lost when it grows.
class GrowingBuffer {
 public:
  void reserve(Context& context, std::size_t bytes, Access access);
  Buffer* get() const { return buffer_.get(); }

 private:
  std::unique_ptr<Buffer> buffer_;
  std::size_t size_ = 0;
};

// The state that all parts of one GPU device share.
struct Context {
  Context(std::unique_ptr<Driver> own_driver, const cpu::Kernels& kernels, int threads);

  // Throws if `bytes` is more than the GPU allows in one buffer.
  std::unique_ptr<Buffer> allocate(std::size_t bytes, Access access);
  std::unique_ptr<Buffer> upload(std::span<const std::byte> bytes);

  std::unique_ptr<Driver> driver;
  cpu::Workers host;
  Tuning tuning;               // Applies to the programs that are compiled from now on.
  std::size_t largest_matrix;  // In bytes. A larger weight matrix is split over several buffers.
  GpuCounts counts;
  // The buffers for activations. Nothing in them outlives a run, so all programs share them. For each kind of access, a
  // program's largest buffer has number 0.
  std::map<std::pair<Access, int>, GrowingBuffer> scratch;
};

}  // namespace fluister::gpu
