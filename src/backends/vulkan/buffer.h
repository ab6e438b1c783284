#pragma once

#include "backends/vulkan/gpu.h"

namespace fluister::vulkan {

// A Vulkan buffer. If the host cannot map it, writes and reads go through a staging buffer.
class Buffer final : public gpu::Buffer {
 public:
  // `host_access` is one of Vulkan Memory Allocator's HOST_ACCESS flags, or 0.
  Buffer(const Gpu& gpu, std::size_t bytes, vk::BufferUsageFlags usage, VmaAllocationCreateFlags host_access);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() override;

  void write(std::size_t bytes, const std::function<void(std::byte*)>& fill) override;
  void read(std::size_t bytes, const std::function<void(const std::byte*)>& take) const override;

  vk::Buffer handle() const { return buffer_; }
  // A unique id. Unlike a handle or an address, it is never reused.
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
