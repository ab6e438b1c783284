#include "backends/vulkan/vulkan_device.h"

#include <algorithm>
#include <list>

#include "backends/vulkan/recording.h"

namespace fluister {
namespace vulkan {
namespace {

// Each graph needs a recording for each rounded size of run. The decoder also needs one for each set of windows.
constexpr std::size_t kMaxRecordings = 32;

class Driver final : public gpu::Driver {
 public:
  Driver(const DeviceRequest& request, const gpu::Settings& settings)
      : gpu_(request, settings),
        maps_memory_(gpu_.info.shares_memory && !settings.stages_copies),
        pipelines_(gpu_, gpu::kept_files_of(request.cache_folder, gpu_.info)) {}

  const DeviceInfo& info() const override { return gpu_.info; }
  const gpu::Abilities& abilities() const override { return gpu_.abilities; }
  std::int64_t recordings() const override { return recordings_made_; }

  std::unique_ptr<gpu::Buffer> allocate(std::size_t bytes, gpu::Access access) override {
    using Usage = vk::BufferUsageFlagBits;
    VmaAllocationCreateFlags host_access = 0;
    if (access == gpu::Access::writes || (maps_memory_ && access == gpu::Access::rarely)) {
      host_access = VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT;
    } else if (access == gpu::Access::reads) {
      // A discrete GPU writes these results directly to host memory, which saves each step a copy and a second wait.
      host_access = VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT;
    }
    return std::make_unique<Buffer>(gpu_, bytes, Usage::eStorageBuffer | Usage::eTransferSrc | Usage::eTransferDst,
                                    host_access);
  }

  std::uint64_t memory_in_use() const override {
    std::array<VmaBudget, VK_MAX_MEMORY_HEAPS> heaps{};
    vmaGetHeapBudgets(gpu_.allocator.get(), heaps.data());
    std::uint64_t bytes = 0;
    for (const VmaBudget& heap : heaps) bytes += heap.statistics.blockBytes;
    return bytes;
  }

  void run(std::span<const gpu::Launch> launches, const Cancellation* cancellation) override {
    translate_errors(gpu_.info.name, [&] {
      recording_of(launches).run(launches, cancellation);
      pipelines_.keep();
    });
  }

 private:
  using Entry = std::pair<Recording::Signature, std::unique_ptr<Recording>>;

  Recording& recording_of(std::span<const gpu::Launch> launches) {
    Recording::Signature signature = Recording::signature_of(launches);
    const auto found = std::find_if(recordings_.begin(), recordings_.end(),
                                    [&](const Entry& entry) { return entry.first == signature; });
    if (found != recordings_.end()) {
      recordings_.splice(recordings_.begin(), recordings_, found);
    } else {
      if (recordings_.size() == kMaxRecordings) recordings_.pop_back();
      recordings_.emplace_front(std::move(signature), std::make_unique<Recording>(gpu_, pipelines_, launches));
      ++recordings_made_;
    }
    return *recordings_.front().second;
  }

  Gpu gpu_;
  bool maps_memory_;
  Pipelines pipelines_;
  std::list<Entry> recordings_;  // Most recently used first.
  std::int64_t recordings_made_ = 0;
};

std::unique_ptr<gpu::Driver> make_driver(const DeviceRequest& request, const gpu::Settings& settings) {
  return translate_errors(request.name, [&] { return std::make_unique<Driver>(request, settings); });
}

}  // namespace
}  // namespace vulkan

std::unique_ptr<Device> make_vulkan_device(const DeviceRequest& request) {
  return gpu::make_gpu_device(request, vulkan::make_driver);
}

}  // namespace fluister
