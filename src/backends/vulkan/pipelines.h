#pragma once

#include <map>

#include "backends/gpu/kept_files.h"
#include "backends/vulkan/gpu.h"

namespace fluister::vulkan {

// The binding after the storage buffers.
inline constexpr std::uint32_t kParametersBinding = gpu::Launch::kMaxBuffers;

// The compute pipelines, each compiled at its first use. They all share one layout.
class Pipelines {
 public:
  Pipelines(const Gpu& gpu, KeptFiles files);

  vk::Pipeline of(const gpu::Kernel& kernel);
  vk::DescriptorSetLayout set_layout() const { return *set_layout_; }
  vk::PipelineLayout layout() const { return *layout_; }

  // Writes the driver's cache to disk, if it has grown.
  void keep();

  // Returns what the driver reports about a kernel, by the driver's own names. It needs Settings::gathers_statistics.
  std::map<std::string, std::uint64_t> compile_for_statistics(const gpu::Kernel& kernel) const;

 private:
  vk::raii::Pipeline compile(const gpu::Kernel& kernel, vk::PipelineCreateFlags flags) const;

  const Gpu& gpu_;
  KeptFiles files_;
  std::size_t kept_bytes_ = 0;
  bool has_new_ = false;
  vk::raii::DescriptorSetLayout set_layout_;
  vk::raii::PipelineLayout layout_;
  vk::raii::PipelineCache cache_ = nullptr;
  std::map<gpu::Kernel, vk::raii::Pipeline> pipelines_;
};

}  // namespace fluister::vulkan
