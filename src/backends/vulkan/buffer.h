#pragma once

#include "backends/vulkan/gpu.h"

namespace fluister::vulkan {

// Where the host cannot reach it, writes and reads go through a second buffer.
class Buffer final : public gpu::Buffer {
 public:
  // `host_access` is Vulkan Memory Allocator's flag for that, or none.
  Buffer(const Gpu& gpu, std::size_t bytes, vk::BufferUsageFlags usage, VmaAllocationCreateFlags host_access);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() override;

  void write(std::size_t bytes, const std::function<void(std::byte*)>& fill) override;
  void read(std::size_t bytes, const std::function<void(const std::byte*)>& take) const override;

  vk::Buffer handle() const { return buffer_; }
  // Unlike a handle or an address, no other buffer will ever have it.
  std::uint64_t serial_number() const { return serial_number_; }

 private:
  void check(VkResult result, const char* call) const;
  void copy(const Buffer& from, const Buffer& to, std::size_t bytes) const;

  const Gpu& gpu_;
  std::uint64_t serial_number_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VmaAllocation allocation_ = nullptr;
  std::byte* mapped_ = nullptr;
};

}  // namespace fluister::vulkan
