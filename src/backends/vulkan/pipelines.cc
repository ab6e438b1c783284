#include "backends/vulkan/pipelines.h"

#include <utility>

#include "backends/gpu/variants.h"
#include "base/errors.h"

namespace fluister::vulkan {

// Returns a kernel's SPIR-V. CMakeLists.txt generates this function.
std::span<const std::uint32_t> code_of(gpu::Code code);

namespace {

constexpr const char* kFileName = "pipelines";

vk::raii::DescriptorSetLayout make_set_layout(const Gpu& gpu) {
  std::array<vk::DescriptorSetLayoutBinding, kParametersBinding + 1> bindings;
  for (std::uint32_t index = 0; index < bindings.size(); ++index) {
    const auto type =
        index == kParametersBinding ? vk::DescriptorType::eUniformBuffer : vk::DescriptorType::eStorageBuffer;
    bindings[index] = {index, type, 1, vk::ShaderStageFlagBits::eCompute};
  }
  return gpu.device.createDescriptorSetLayout({{}, bindings});
}

}  // namespace

Pipelines::Pipelines(const Gpu& gpu, KeptFiles files)
    : gpu_(gpu),
      files_(std::move(files)),
      set_layout_(make_set_layout(gpu)),
      layout_(gpu.device.createPipelineLayout({{}, *set_layout_})) {
  const std::string kept = files_.find(kFileName);
  kept_bytes_ = kept.size();
  // Some Android drivers reject a non-null pointer with a size of zero.
  cache_ = gpu.device.createPipelineCache({{}, kept.size(), kept.empty() ? nullptr : kept.data()});
}

vk::Pipeline Pipelines::of(const gpu::Kernel& kernel) {
  if (const auto found = pipelines_.find(kernel); found != pipelines_.end()) return *found->second;
  has_new_ = true;
  return *pipelines_.emplace(kernel, compile(kernel, {})).first->second;
}

std::map<std::string, std::uint64_t> Pipelines::compile_for_statistics(const gpu::Kernel& kernel) const {
  const vk::raii::Pipeline pipeline = compile(kernel, vk::PipelineCreateFlagBits::eCaptureStatisticsKHR);
  std::map<std::string, std::uint64_t> statistics;
  for (const auto& one : gpu_.device.getPipelineExecutableStatisticsKHR({*pipeline, 0})) {
    if (one.format == vk::PipelineExecutableStatisticFormatKHR::eUint64) statistics[one.name.data()] = one.value.u64;
  }
  return statistics;
}

vk::raii::Pipeline Pipelines::compile(const gpu::Kernel& kernel, vk::PipelineCreateFlags flags) const {
  const auto [rows, columns, depth] =
      kernel.code == gpu::Code::byte_matrices ? gpu_.byte_matrix_shape : gpu_.matrix_shape;
  // The specialization constants, in the order of their ids in dialect.glsl.
  const std::array constants = {
      kernel.threads,          kernel.own_rows, kernel.packs ? 1 : 0, static_cast<int>(rows), static_cast<int>(columns),
      static_cast<int>(depth), kernel.threads,  kernel.columns};
  std::array<vk::SpecializationMapEntry, constants.size()> entries;
  for (std::uint32_t id = 0; id < entries.size(); ++id) entries[id] = vk::SpecializationMapEntry(id, 4 * id, 4);
  const vk::SpecializationInfo specialization(entries.size(), entries.data(), sizeof(constants), constants.data());

  const std::span code = code_of(kernel.code);
  const vk::raii::ShaderModule module = gpu_.device.createShaderModule({{}, code.size_bytes(), code.data()});
  vk::PipelineShaderStageCreateInfo stage({}, vk::ShaderStageFlagBits::eCompute, *module, "main", &specialization);
  const vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup_size(gpu_.abilities.matrix_subgroup_size);
  if (gpu::uses_matrices(kernel.code)) {
    stage.flags = vk::PipelineShaderStageCreateFlagBits::eRequireFullSubgroups;
    stage.pNext = &subgroup_size;
  }
  try {
    return gpu_.device.createComputePipeline(cache_, {flags, stage, *layout_});
  } catch (const vk::SystemError& error) {
    // This does not use fail_with(), because some drivers report a compile error as a lack of memory.
    fail(ErrorKind::device, "{} cannot compile a kernel ({}). Update its driver.", gpu_.info.name, error.what());
  }
}

void Pipelines::keep() {
  if (!std::exchange(has_new_, false)) return;
  const std::vector<std::uint8_t> data = cache_.getData();
  if (std::exchange(kept_bytes_, data.size()) == data.size()) return;
  files_.keep(kFileName, {reinterpret_cast<const char*>(data.data()), data.size()});
}

}  // namespace fluister::vulkan
