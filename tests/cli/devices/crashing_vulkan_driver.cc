// A Vulkan driver that passes everything on to the library in REAL_DRIVER, but fails on the variant plain-columns. If
// FAULT is "reset", the device is lost. Otherwise the process crashes.

#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "base/platform.h"

namespace {

std::map<std::string, PFN_vkVoidFunction> real_functions;
bool is_lost = false;

template <typename Function>
Function real(const char* name) {
  return reinterpret_cast<Function>(real_functions.at(name));
}

template <typename Function>
Function exported(const char* name) {
  static void* const library = dlopen(std::getenv("REAL_DRIVER"), RTLD_NOW);
  return reinterpret_cast<Function>(dlsym(library, name));
}

VkResult create_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                          const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* allocator,
                          VkPipeline* pipelines) {
  constexpr int kThreadsAndRows[] = {64, 16};
  if (std::memcmp(infos->stage.pSpecializationInfo->pData, kThreadsAndRows, sizeof kThreadsAndRows) == 0) {
    if (std::string(std::getenv("FAULT")) != "reset") std::raise(SIGSEGV);
    is_lost = true;
  }
  return real<PFN_vkCreateComputePipelines>("vkCreateComputePipelines")(device, cache, count, infos, allocator,
                                                                        pipelines);
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  return is_lost ? VK_ERROR_DEVICE_LOST : real<PFN_vkQueueSubmit>("vkQueueSubmit")(queue, count, infos, fence);
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) {
  is_lost = false;
  real<PFN_vkDestroyDevice>("vkDestroyDevice")(device, allocator);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name);

PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction function) {
  const std::map<std::string, PFN_vkVoidFunction> own = {
      {"vkCreateComputePipelines", reinterpret_cast<PFN_vkVoidFunction>(create_pipelines)},
      {"vkQueueSubmit", reinterpret_cast<PFN_vkVoidFunction>(submit)},
      {"vkDestroyDevice", reinterpret_cast<PFN_vkVoidFunction>(destroy_device)},
      {"vkGetDeviceProcAddr", reinterpret_cast<PFN_vkVoidFunction>(device_function)}};
  if (function == nullptr || !own.contains(name)) return function;
  real_functions[name] = function;
  return own.at(name);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
  return intercept(name, real<PFN_vkGetDeviceProcAddr>("vkGetDeviceProcAddr")(device, name));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the Vulkan loader looks these names up.
extern "C" FLUISTER_EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version) {
  return exported<VkResult (*)(std::uint32_t*)>("vk_icdNegotiateLoaderICDInterfaceVersion")(version);
}

extern "C" FLUISTER_EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return intercept(name, exported<PFN_vkGetInstanceProcAddr>("vk_icdGetInstanceProcAddr")(instance, name));
}
// NOLINTEND(readability-identifier-naming)
