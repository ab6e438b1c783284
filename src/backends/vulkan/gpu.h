#pragma once

#include <vk_mem_alloc.h>

#include <memory>
#include <vulkan/vulkan_raii.hpp>

#include "backends/gpu/gpu_device.h"

namespace fluister::vulkan {

// The rows, columns and depth of a cooperative matrix product.
using MatrixShape = std::array<std::uint32_t, 3>;

// One GPU, opened with those of its optional features that our kernels can use.
struct Gpu {
  Gpu(const DeviceRequest& request, const gpu::Settings& settings);

  vk::raii::CommandBuffer begin_commands() const;
  void wait_for(const vk::raii::Fence& fence) const;

  DeviceInfo info;
  gpu::Abilities abilities;
  MatrixShape matrix_shape{};
  MatrixShape byte_matrix_shape{};
  vk::DeviceSize uniform_alignment = 0;

  // Each of these depends on the ones before it, so their order matters.
  vk::raii::Context loader;
  vk::raii::Instance instance = nullptr;
  vk::raii::PhysicalDevice physical = nullptr;
  vk::raii::Device device = nullptr;
  vk::raii::Queue queue = nullptr;
  vk::raii::CommandPool command_pool = nullptr;
  std::unique_ptr<VmaAllocator_T, decltype(&vmaDestroyAllocator)> allocator{nullptr, vmaDestroyAllocator};
};

[[noreturn]] void fail_with(vk::Result result, const std::string& device, std::string_view call);

// Calls `action`, and turns Vulkan's errors into ours.
template <typename Action>
decltype(auto) translate_errors(const std::string& device, const Action& action) {
  try {
    return action();
  } catch (const vk::SystemError& error) {
    const std::string_view text = error.what();
    fail_with(static_cast<vk::Result>(error.code().value()), device, text.substr(0, text.rfind(": ")));
  }
}

struct Use {
  vk::PipelineStageFlags stages;
  vk::AccessFlags access;
};

// Makes what `from` wrote visible to `to`.
void add_barrier(const vk::raii::CommandBuffer& commands, const Use& from, const Use& to);

}  // namespace fluister::vulkan
