#include "backends/vulkan/buffer.h"

#include <atomic>

namespace fluister::vulkan {
namespace {

using Stage = vk::PipelineStageFlagBits;
using Flag = vk::AccessFlagBits;

std::atomic<std::uint64_t> buffers_made = 0;

}  // namespace

Buffer::Buffer(const Gpu& gpu, std::size_t bytes, vk::BufferUsageFlags usage, VmaAllocationCreateFlags host_access)
    : gpu_(gpu), serial_number_(++buffers_made) {
  const VkBufferCreateInfo description = vk::BufferCreateInfo({}, bytes, usage);
  const VmaAllocationCreateInfo wishes = {
      .flags = host_access == 0 ? 0 : host_access | VMA_ALLOCATION_CREATE_MAPPED_BIT,
      .usage = VMA_MEMORY_USAGE_AUTO,
      // Without this flag, a discrete GPU that is full would silently use host memory over the bus.
      .requiredFlags =
          host_access == 0 && !gpu.info.shares_memory ? VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT} : 0};
  VmaAllocationInfo allocated{};
  check(vmaCreateBuffer(gpu.allocator.get(), &description, &wishes, &buffer_, &allocation_, &allocated),
        "vmaCreateBuffer");
  mapped_ = static_cast<std::byte*>(allocated.pMappedData);
}

Buffer::~Buffer() { vmaDestroyBuffer(gpu_.allocator.get(), buffer_, allocation_); }

void Buffer::check(VkResult result, const char* call) const {
  if (result != VK_SUCCESS) fail_with(static_cast<vk::Result>(result), gpu_.info.name, call);
}

void Buffer::write(std::size_t bytes, const std::function<void(std::byte*)>& fill) {
  if (mapped_ != nullptr) {
    fill(mapped_);
    return check(vmaFlushAllocation(gpu_.allocator.get(), allocation_, 0, bytes), "vmaFlushAllocation");
  }
  Buffer staging(gpu_, bytes, vk::BufferUsageFlagBits::eTransferSrc,
                 VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT);
  staging.write(bytes, fill);
  copy(staging, *this, bytes);
}

void Buffer::read(std::size_t bytes, const std::function<void(const std::byte*)>& take) const {
  if (mapped_ != nullptr) {
    check(vmaInvalidateAllocation(gpu_.allocator.get(), allocation_, 0, bytes), "vmaInvalidateAllocation");
    return take(mapped_);
  }
  const Buffer staging(gpu_, bytes, vk::BufferUsageFlagBits::eTransferDst,
                       VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT);
  copy(*this, staging, bytes);
  staging.read(bytes, take);
}

void Buffer::copy(const Buffer& from, const Buffer& to, std::size_t bytes) const {
  translate_errors(gpu_.info.name, [&] {
    const vk::raii::CommandBuffer commands = gpu_.begin_commands();
    add_barrier(commands, {Stage::eComputeShader | Stage::eTransfer, Flag::eShaderWrite | Flag::eTransferWrite},
                {Stage::eTransfer, Flag::eTransferRead | Flag::eTransferWrite});
    commands.copyBuffer(from.handle(), to.handle(), vk::BufferCopy(0, 0, bytes));
    add_barrier(commands, {Stage::eTransfer, Flag::eTransferWrite},
                {Stage::eComputeShader | Stage::eHost, Flag::eShaderRead | Flag::eShaderWrite | Flag::eHostRead});
    commands.end();
    const vk::raii::Fence fence = gpu_.device.createFence({});
    gpu_.queue.submit(vk::SubmitInfo({}, {}, *commands), *fence);
    gpu_.wait_for(fence);
  });
}

}  // namespace fluister::vulkan
