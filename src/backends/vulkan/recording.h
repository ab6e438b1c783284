#pragma once

#include <vector>

#include "backends/vulkan/buffer.h"
#include "backends/vulkan/pipelines.h"

namespace fluister::vulkan {

// The recorded command buffers for a list of launches. The kernels' parameters and numbers of workgroups are read from
// a buffer, so a recording can be reused for every list with the same signature.
class Recording {
 public:
  using Signature = std::vector<std::uint64_t>;
  static Signature signature_of(std::span<const gpu::Launch> launches);

  Recording(const Gpu& gpu, Pipelines& pipelines, std::span<const gpu::Launch> launches);

  void run(std::span<const gpu::Launch> launches, const Cancellation* cancellation);

 private:
  void bind(vk::DescriptorSet set, const gpu::Launch& launch, std::size_t index) const;
  void submit(const Cancellation* cancellation) const;

  const Gpu& gpu_;
  std::size_t stride_;  // The bytes for each launch in `arguments_`.
  Buffer arguments_;
  vk::raii::DescriptorPool descriptors_;
  std::vector<vk::raii::CommandBuffer> submissions_;
  // One submission is queued while another runs, so that the GPU is never idle.
  std::array<vk::raii::Fence, 2> fences_;
};

}  // namespace fluister::vulkan
