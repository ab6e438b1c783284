#include "backends/vulkan/recording.h"

#include <cstring>

#include "base/errors.h"
#include "base/memory.h"

namespace fluister::vulkan {
namespace {

using Stage = vk::PipelineStageFlagBits;
using Flag = vk::AccessFlagBits;

// The arguments of a launch are its parameters, followed by its numbers of workgroups.
constexpr std::size_t kGroupsAt = sizeof(gpu::Launch::parameters);
constexpr std::size_t kArgumentBytes = kGroupsAt + sizeof(vk::DispatchIndirectCommand);
static_assert(sizeof(gpu::Launch::groups) == sizeof(vk::DispatchIndirectCommand));

constexpr Use kKernelWrites = {Stage::eComputeShader, Flag::eShaderWrite};

const Buffer& own(const gpu::Buffer* buffer) { return static_cast<const Buffer&>(*buffer); }

vk::raii::DescriptorPool make_pool(const Gpu& gpu, std::uint32_t sets) {
  const std::array<vk::DescriptorPoolSize, 2> sizes = {
      {{vk::DescriptorType::eStorageBuffer, sets * gpu::Launch::kMaxBuffers},
       {vk::DescriptorType::eUniformBuffer, sets}}};
  return gpu.device.createDescriptorPool({{}, sets, sizes});
}

}  // namespace

Recording::Signature Recording::signature_of(std::span<const gpu::Launch> launches) {
  Signature signature;
  for (const gpu::Launch& launch : launches) {
    const auto [code, threads, own_rows, packs, columns] = launch.kernel;
    for (const int number :
         {static_cast<int>(code), threads, own_rows, packs ? 1 : 0, columns, launch.starts_submission ? 1 : 0}) {
      signature.push_back(number);
    }
    for (const gpu::Buffer* buffer : launch.buffers) {
      if (buffer != nullptr) signature.push_back(own(buffer).serial_number());
    }
  }
  return signature;
}

Recording::Recording(const Gpu& gpu, Pipelines& pipelines, std::span<const gpu::Launch> launches)
    : gpu_(gpu),
      stride_(round_up<std::size_t>(kArgumentBytes, gpu.uniform_alignment)),
      arguments_(gpu, launches.size() * stride_,
                 vk::BufferUsageFlagBits::eUniformBuffer | vk::BufferUsageFlagBits::eIndirectBuffer,
                 VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT),
      descriptors_(make_pool(gpu, launches.size())),
      fences_{gpu.device.createFence({}), gpu.device.createFence({})} {
  // The descriptor sets are freed with their pool.
  const std::vector layouts(launches.size(), pipelines.set_layout());
  const std::vector<vk::DescriptorSet> sets =
      (*gpu.device).allocateDescriptorSets({*descriptors_, layouts}, *gpu.device.getDispatcher());

  for (std::size_t index = 0; index < launches.size(); ++index) {
    const gpu::Launch& launch = launches[index];
    if (launch.starts_submission) submissions_.push_back(gpu.begin_commands());
    const vk::raii::CommandBuffer& commands = submissions_.back();
    bind(sets[index], launch, index);
    add_barrier(commands, kKernelWrites, {Stage::eComputeShader, Flag::eShaderRead | Flag::eShaderWrite});
    commands.bindPipeline(vk::PipelineBindPoint::eCompute, pipelines.of(launch.kernel));
    commands.bindDescriptorSets(vk::PipelineBindPoint::eCompute, pipelines.layout(), 0, sets[index], {});
    commands.dispatchIndirect(arguments_.handle(), index * stride_ + kGroupsAt);
  }
  add_barrier(submissions_.back(), kKernelWrites, {Stage::eHost, Flag::eHostRead});
  for (const vk::raii::CommandBuffer& commands : submissions_) commands.end();
}

// Some drivers read every binding of a layout, so bindings that the kernel does not use also get a buffer.
void Recording::bind(vk::DescriptorSet set, const gpu::Launch& launch, std::size_t index) const {
  std::array<vk::DescriptorBufferInfo, gpu::Launch::kMaxBuffers> buffers;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    buffers[i] =
        vk::DescriptorBufferInfo(own(launch.buffers[launch.buffers[i] != nullptr ? i : 0]).handle(), 0, VK_WHOLE_SIZE);
  }
  const vk::DescriptorBufferInfo parameters(arguments_.handle(), index * stride_, kGroupsAt);
  gpu_.device.updateDescriptorSets(
      {vk::WriteDescriptorSet(set, 0, 0, vk::DescriptorType::eStorageBuffer, {}, buffers),
       vk::WriteDescriptorSet(set, kParametersBinding, 0, vk::DescriptorType::eUniformBuffer, {}, parameters)},
      {});
}

void Recording::run(std::span<const gpu::Launch> launches, const Cancellation* cancellation) {
  arguments_.write(launches.size() * stride_, [&](std::byte* to) {
    for (const gpu::Launch& launch : launches) {
      std::memcpy(to, launch.parameters.data(), kGroupsAt);
      std::memcpy(to + kGroupsAt, launch.groups.data(), sizeof(launch.groups));
      to += stride_;
    }
  });
  try {
    submit(cancellation);
  } catch (...) {
    // Wait for the GPU, because the caller may now free buffers that are still in use.
    static_cast<void>(gpu_.device.getDispatcher()->vkDeviceWaitIdle(*gpu_.device));
    throw;
  }
}

void Recording::submit(const Cancellation* cancellation) const {
  for (std::size_t index = 0; index < submissions_.size() + fences_.size(); ++index) {
    const vk::raii::Fence& fence = fences_[index % fences_.size()];
    if (index >= fences_.size()) gpu_.wait_for(fence);
    if (index >= submissions_.size()) continue;
    throw_if_cancelled(cancellation);
    gpu_.device.resetFences(*fence);
    gpu_.queue.submit(vk::SubmitInfo({}, {}, *submissions_[index]), *fence);
  }
}

}  // namespace fluister::vulkan
