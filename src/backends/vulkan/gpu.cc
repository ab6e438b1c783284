#include "backends/vulkan/gpu.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/system.h"

namespace fluister::vulkan {
namespace {

constexpr const char* kDriverAdvice = kOnWindows
                                          ? "Install the graphics driver from the GPU's vendor."
                                          : "Install the graphics driver (Debian: mesa-vulkan-drivers) and join the "
                                            "group 'render'; give a container --device "
                                            "/dev/dri.";
// A buffer larger than half of this size gets its own allocation, so little memory is wasted. large-v3 then needs fewer
// than 1,000 allocations, and every driver allows 4,096.
constexpr vk::DeviceSize kMemoryBlockBytes = 2 << 20;

vk::raii::Context open_loader() {
  try {
    return {};
  } catch (const std::runtime_error&) {
    fail(ErrorKind::device, "There is no Vulkan loader ({}). {}", kOnWindows ? "vulkan-1.dll" : "Debian: libvulkan1",
         kDriverAdvice);
  }
}

vk::raii::Instance make_instance(const vk::raii::Context& loader) {
  if (loader.getDispatcher()->vkEnumerateInstanceVersion == nullptr) {
    fail(ErrorKind::device, "The Vulkan loader has version 1.0, and 1.1 is needed. Update the graphics driver.");
  }
  const vk::ApplicationInfo application("fluister", 0, nullptr, 0, VK_API_VERSION_1_1);
  return {loader, vk::InstanceCreateInfo({}, &application)};
}

std::vector<vk::raii::PhysicalDevice> find_gpus(const vk::raii::Context& loader, vk::raii::Instance& instance) {
  std::vector<vk::raii::PhysicalDevice> gpus;
  try {
    instance = make_instance(loader);
    gpus = instance.enumeratePhysicalDevices();
  } catch (const vk::IncompatibleDriverError&) {
    fail(ErrorKind::device, "Vulkan has no driver that loads (VK_LOADER_DEBUG=error says why). {}", kDriverAdvice);
  } catch (const vk::InitializationFailedError&) {
    gpus.clear();  // The loader gives this error when no driver finds its hardware.
  }
  if (gpus.empty()) fail(ErrorKind::device, "Vulkan's drivers find no GPU. {}", kDriverAdvice);
  return gpus;
}

gpu::Candidate candidate_of(const vk::raii::PhysicalDevice& physical) {
  const vk::PhysicalDeviceProperties properties = physical.getProperties();
  const bool is_software = properties.deviceType == vk::PhysicalDeviceType::eCpu;
  return {properties.deviceName.data(), is_software ? DeviceKind::software_gpu : DeviceKind::gpu,
          is_software || properties.deviceType == vk::PhysicalDeviceType::eIntegratedGpu};
}

// An integrated GPU can use all heaps equally well, so they are added up. For a discrete GPU only the largest
// device-local heap counts, because the small one is a window onto it. Its budget leaves out what the desktop uses.
std::uint64_t memory_of(const vk::raii::PhysicalDevice& physical, bool shares_memory) {
  const auto is_budget = [](const vk::ExtensionProperties& one) {
    return std::string_view(one.extensionName.data()) == VK_EXT_MEMORY_BUDGET_EXTENSION_NAME;
  };
  using Budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT;
  const Budget budget = std::ranges::any_of(physical.enumerateDeviceExtensionProperties(), is_budget)
                            ? physical.getMemoryProperties2<vk::PhysicalDeviceMemoryProperties2, Budget>().get<Budget>()
                            : Budget();
  const vk::PhysicalDeviceMemoryProperties memory = physical.getMemoryProperties();
  std::uint64_t bytes = 0;
  for (std::uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
    const vk::MemoryHeap& heap = memory.memoryHeaps[index];
    if (shares_memory) {
      bytes += heap.size;
    } else if (heap.flags & vk::MemoryHeapFlagBits::eDeviceLocal) {
      bytes = std::max(bytes, budget.heapBudget[index] != 0 ? budget.heapBudget[index] : heap.size);
    }
  }
  return bytes;
}

// Prefers a compute-only queue, so that the desktop's drawing does not wait behind our work.
std::uint32_t choose_queue_family(const Gpu& gpu) {
  const std::vector<vk::QueueFamilyProperties> families = gpu.physical.getQueueFamilyProperties();
  const vk::QueueFlags compute = vk::QueueFlagBits::eCompute;
  for (const vk::QueueFlags considered : {compute | vk::QueueFlagBits::eGraphics, compute}) {
    for (std::uint32_t family = 0; family < families.size(); ++family) {
      if ((families[family].queueFlags & considered) == compute) return family;
    }
  }
  fail(ErrorKind::device, "{} has no compute queue. Choose another device.", gpu.info.hardware);
}

// Finds and enables the optional features. Each is requested as an extension, so that Vulkan 1.1 is enough.
class Features {
 public:
  Features(Gpu& gpu, const gpu::Settings& settings) : gpu_(gpu), physical_(gpu.physical) {
    for (const vk::ExtensionProperties& one : physical_.enumerateDeviceExtensionProperties()) {
      offered_.emplace(one.extensionName.data());
    }
    gpu::Abilities& abilities = gpu.abilities;
    abilities.half = query(VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, half_).shaderFloat16 != 0;
    abilities.dot = query(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, dot_).shaderIntegerDotProduct != 0;
    abilities.fast_dot = abilities.dot && properties<vk::PhysicalDeviceShaderIntegerDotProductProperties>()
                                                  .integerDotProduct4x8BitPackedSignedAccelerated != 0;
    // Some drivers crash on the query for cooperative matrices. So the query is skipped if the user names another
    // variant.
    const bool wants_matrices =
        settings.products.empty() || settings.products.starts_with("matrices") || settings.attention == "matrices";
    if (abilities.half && wants_matrices) find_matrices();
    if (settings.gathers_statistics &&
        query(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, statistics_).pipelineExecutableInfo == 0)
      fail(ErrorKind::device, "The driver of {} gives no statistics for shaders.", gpu.info.hardware);
    matrices_.cooperativeMatrixRobustBufferAccess = VK_FALSE;  // This would require robust buffer access to be enabled.

    gpu.info.driver = fmt::format("{:#x}", physical_.getProperties().driverVersion);
    if (offered_.contains(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) {
      const auto driver = properties<vk::PhysicalDeviceDriverProperties>();
      gpu.info.driver = fmt::format("{} {}", driver.driverName.data(),
                                    driver.driverInfo[0] != '\0' ? driver.driverInfo.data() : gpu.info.driver);
    }
  }

  vk::raii::Device make_device(std::uint32_t queue_family) const {
    const float priority = 1;
    const vk::DeviceQueueCreateInfo queue({}, queue_family, 1, &priority);
    return {physical_, vk::DeviceCreateInfo({}, queue, {}, enabled_, nullptr, chain_)};
  }

 private:
  template <typename Properties>
  Properties properties() const {
    return physical_.getProperties2<vk::PhysicalDeviceProperties2, Properties>().template get<Properties>();
  }

  // Queries a feature struct. If the extension is offered, this also enables it and its features.
  template <typename Feature>
  Feature& query(const char* extension, Feature& feature) {
    if (!offered_.contains(extension)) return feature;
    feature = physical_.getFeatures2<vk::PhysicalDeviceFeatures2, Feature>().template get<Feature>();
    feature.pNext = std::exchange(chain_, &feature);
    enabled_.push_back(extension);
    return feature;
  }

  void find_matrices() {
    if (!offered_.contains(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME) ||
        query(VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME, memory_model_).vulkanMemoryModel == 0 ||
        query(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrices_).cooperativeMatrix == 0 ||
        query(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, subgroups_).computeFullSubgroups == 0) {
      return;
    }
    const auto sizes = properties<vk::PhysicalDeviceSubgroupSizeControlProperties>();
    if (subgroups_.subgroupSizeControl == 0 || !(sizes.requiredSubgroupSizeStages & vk::ShaderStageFlagBits::eCompute))
      return;
    // Lavapipe advertises 8 x 8 matrices for every vector width, but builds them with that width and then crashes.
    if (gpu_.info.kind == DeviceKind::software_gpu && sizes.minSubgroupSize != 8) return;
    using Type = vk::ComponentTypeKHR;
    const std::optional<MatrixShape> halves = find_shape(Type::eFloat16, Type::eFloat32);
    if (!halves) return;
    gpu_.matrix_shape = *halves;
    // Intel's matrix units need the smallest subgroup size, and AMD's accept either size.
    gpu_.abilities.matrix_subgroup_size = static_cast<int>(sizes.minSubgroupSize);
    // The integer sums are converted to float32, so that must have a matrix of the same size.
    const std::optional<MatrixShape> bytes =
        half_.shaderInt8 != 0 ? find_shape(Type::eSint8, Type::eSint32, halves) : std::nullopt;
    gpu_.abilities.byte_matrices = bytes.has_value();
    gpu_.byte_matrix_shape = bytes.value_or(MatrixShape());
  }

  std::optional<MatrixShape> find_shape(vk::ComponentTypeKHR operands, vk::ComponentTypeKHR sums,
                                        const std::optional<MatrixShape>& same_result_as = {}) const {
    const auto divides_tile = [](std::uint32_t size) { return size == 8 || size == 16 || size == 32; };
    for (const vk::CooperativeMatrixPropertiesKHR& one : physical_.getCooperativeMatrixPropertiesKHR()) {
      const MatrixShape shape = {one.MSize, one.NSize, one.KSize};
      if (one.AType == operands && one.BType == operands && one.CType == sums && one.ResultType == sums &&
          one.scope == vk::ScopeKHR::eSubgroup && one.saturatingAccumulation == VK_FALSE &&
          std::ranges::all_of(shape, divides_tile) &&
          (!same_result_as || std::equal(shape.begin(), shape.end() - 1, same_result_as->begin()))) {
        return shape;
      }
    }
    return std::nullopt;
  }

  Gpu& gpu_;
  const vk::raii::PhysicalDevice& physical_;
  std::set<std::string> offered_;
  std::vector<const char*> enabled_;
  void* chain_ = nullptr;
  vk::PhysicalDeviceShaderFloat16Int8Features half_;
  vk::PhysicalDeviceShaderIntegerDotProductFeatures dot_;
  vk::PhysicalDeviceVulkanMemoryModelFeatures memory_model_;
  vk::PhysicalDeviceCooperativeMatrixFeaturesKHR matrices_;
  vk::PhysicalDeviceSubgroupSizeControlFeatures subgroups_;
  vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics_;
};

void read_limits(Gpu& gpu) {
  const vk::PhysicalDeviceProperties properties = gpu.physical.getProperties();
  const vk::PhysicalDeviceLimits& limits = properties.limits;
  gpu.info.library = fmt::format("Vulkan {}.{}", VK_API_VERSION_MAJOR(properties.apiVersion),
                                 VK_API_VERSION_MINOR(properties.apiVersion));
  if (properties.apiVersion < VK_API_VERSION_1_1 ||
      limits.maxPerStageDescriptorStorageBuffers < gpu::Launch::kMaxBuffers) {
    fail(ErrorKind::device, "{} has {} with {} buffers for a shader, and 1.1 with {} is needed. Update its driver.",
         gpu.info.hardware, gpu.info.library, limits.maxPerStageDescriptorStorageBuffers, gpu::Launch::kMaxBuffers);
  }
  gpu.uniform_alignment = limits.minUniformBufferOffsetAlignment;
  gpu.abilities.most_threads =
      static_cast<int>(std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]));
  gpu.abilities.shared_bytes = limits.maxComputeSharedMemorySize;
  // Every driver allows an allocation of 1 GiB.
  gpu.abilities.largest_buffer = std::min(limits.maxStorageBufferRange, std::uint32_t{1} << 30);
}

VmaAllocator make_allocator(const Gpu& gpu) {
  const VmaVulkanFunctions functions = {.vkGetInstanceProcAddr = gpu.loader.getDispatcher()->vkGetInstanceProcAddr,
                                        .vkGetDeviceProcAddr = gpu.instance.getDispatcher()->vkGetDeviceProcAddr};
  const VmaAllocatorCreateInfo description = {.physicalDevice = *gpu.physical,
                                              .device = *gpu.device,
                                              .preferredLargeHeapBlockSize = kMemoryBlockBytes,
                                              .pVulkanFunctions = &functions,
                                              .instance = *gpu.instance,
                                              .vulkanApiVersion = VK_API_VERSION_1_1};
  VmaAllocator allocator = nullptr;
  const auto result = static_cast<vk::Result>(vmaCreateAllocator(&description, &allocator));
  if (result != vk::Result::eSuccess) fail_with(result, gpu.info.name, "vmaCreateAllocator");
  return allocator;
}

}  // namespace

Gpu::Gpu(const DeviceRequest& request, const gpu::Settings& settings) : loader(open_loader()) {
  std::vector<vk::raii::PhysicalDevice> gpus = find_gpus(loader, instance);
  std::vector<gpu::Candidate> candidates(gpus.size());
  std::transform(gpus.begin(), gpus.end(), candidates.begin(), candidate_of);
  physical = std::move(gpus[gpu::choose_gpu(request, candidates, info)]);
  read_limits(*this);
  const std::uint32_t family = choose_queue_family(*this);
  device = Features(*this, settings).make_device(family);
  if (settings.gathers_statistics) return;  // A GPU that the driver only pretends to have has no memory.
  info.memory = memory_of(physical, info.shares_memory);
  queue = device.getQueue(family, 0);
  command_pool = device.createCommandPool({{}, family});
  allocator.reset(make_allocator(*this));
}

vk::raii::CommandBuffer Gpu::begin_commands() const {
  vk::raii::CommandBuffer commands =
      std::move(device.allocateCommandBuffers({*command_pool, vk::CommandBufferLevel::ePrimary, 1}).front());
  commands.begin({});
  return commands;
}

// The wait needs no timeout: the system resets a GPU that hangs, which ends the wait with an error.
void Gpu::wait_for(const vk::raii::Fence& fence) const {
  while (device.waitForFences(*fence, VK_TRUE, UINT64_MAX) == vk::Result::eTimeout) continue;
}

void fail_with(vk::Result result, const std::string& device, std::string_view call) {
  if (result == vk::Result::eErrorOutOfDeviceMemory || result == vk::Result::eErrorOutOfHostMemory) {
    fail(ErrorKind::out_of_memory, "{} is out of memory. Use a smaller model, or decode on cpu.", device);
  }
  if (result == vk::Result::eErrorDeviceLost) {
    fail(ErrorKind::device, "{} was lost because its driver reset the GPU. Update the driver.", device);
  }
  fail(ErrorKind::device, "{} failed in {} with {}. Update its driver.", device, call, vk::to_string(result));
}

void add_barrier(const vk::raii::CommandBuffer& commands, const Use& from, const Use& to) {
  commands.pipelineBarrier(from.stages, to.stages, {}, vk::MemoryBarrier(from.access, to.access), {}, {});
}

}  // namespace fluister::vulkan
