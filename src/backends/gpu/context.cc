#include "backends/gpu/context.h"

#include <algorithm>

#include "base/errors.h"

namespace fluister::gpu {

void GrowingBuffer::reserve(Context& context, std::size_t bytes, Access access) {
  if (bytes <= size_) return;
  *this = {};
  buffer_ = context.allocate(bytes, access);
  size_ = bytes;
}

Context::Context(std::unique_ptr<Driver> own_driver, const cpu::Kernels& kernels, int threads)
    : driver(std::move(own_driver)),
      host(kernels, Precision::int8, threads, nullptr),
      // A matmul library needs the weights as float32.
      largest_matrix(driver->abilities().largest_buffer / (driver->abilities().library ? sizeof(float) : 1)) {}

std::unique_ptr<Buffer> Context::allocate(std::size_t bytes, Access access) {
  if (const std::size_t limit = driver->abilities().largest_buffer; bytes > limit) {
    fail(ErrorKind::out_of_memory, "{} allows at most {} MB in one buffer, but {} MB are needed. Use fewer beams.",
         driver->info().name, limit / 1'000'000, bytes / 1'000'000);
  }
  std::unique_ptr<Buffer> buffer = driver->allocate(bytes, access);
  counts.memory = std::max(counts.memory, driver->memory_in_use());
  return buffer;
}

std::unique_ptr<Buffer> Context::upload(std::span<const std::byte> bytes) {
  std::unique_ptr<Buffer> buffer = allocate(bytes.size(), Access::rarely);
  buffer->write(bytes.size(), [&](std::byte* to) { std::copy(bytes.begin(), bytes.end(), to); });
  return buffer;
}

}  // namespace fluister::gpu
