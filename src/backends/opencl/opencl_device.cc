#include "backends/opencl/opencl_device.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "backends/opencl/programs.h"
#include "base/errors.h"

namespace fluister {
namespace opencl {
namespace {

// A driver may start nothing until it is flushed.
constexpr int kLaunchesInFlush = 32;

// Once a buffer of a discrete GPU has been mapped, Intel's driver keeps a host copy of it until it is freed. Writing by
// copying avoids that.
enum class Writing { by_mapping, by_copying };

class Buffer final : public gpu::Buffer {
 public:
  Buffer(const Gpu& gpu, std::size_t bytes, cl_mem_flags flags, Writing writing, std::atomic<std::uint64_t>& in_use)
      : gpu_(gpu), bytes_(bytes), writing_(writing), in_use_(in_use) {
    cl_int status = CL_SUCCESS;
    memory_.reset(gpu.cl.clCreateBuffer(gpu.context.get(), flags, bytes, nullptr, &status));
    // Rusticl returns CL_OUT_OF_RESOURCES when it is out of memory.
    gpu.check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status, "clCreateBuffer");
    in_use_ += bytes;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() override { in_use_ -= bytes_; }

  void write(std::size_t bytes, const std::function<void(std::byte*)>& fill) override {
    if (writing_ == Writing::by_mapping) return map(CL_MAP_WRITE_INVALIDATE_REGION, bytes, fill);
    std::vector<std::byte> copy(bytes);
    fill(copy.data());
    gpu_.check(gpu_.cl.clEnqueueWriteBuffer(gpu_.queue.get(), memory_.get(), CL_TRUE, 0, bytes, copy.data(), 0, nullptr,
                                            nullptr),
               "clEnqueueWriteBuffer");
  }
  void read(std::size_t bytes, const std::function<void(const std::byte*)>& take) const override {
    map(CL_MAP_READ, bytes, take);
  }

  static cl_mem handle_of(const gpu::Buffer* buffer) { return static_cast<const Buffer*>(buffer)->memory_.get(); }

 private:
  void map(cl_map_flags flags, std::size_t bytes, const std::function<void(std::byte*)>& use) const {
    cl_int status = CL_SUCCESS;
    void* host = gpu_.cl.clEnqueueMapBuffer(gpu_.queue.get(), memory_.get(), CL_TRUE, flags, 0, bytes, 0, nullptr,
                                            nullptr, &status);
    gpu_.check(status, "clEnqueueMapBuffer");
    const auto unmap = [&] {
      return gpu_.cl.clEnqueueUnmapMemObject(gpu_.queue.get(), memory_.get(), host, 0, nullptr, nullptr);
    };
    try {
      use(static_cast<std::byte*>(host));
    } catch (...) {
      unmap();
      throw;
    }
    gpu_.check(unmap(), "clEnqueueUnmapMemObject");
  }

  const Gpu& gpu_;
  std::size_t bytes_;
  Writing writing_;
  std::atomic<std::uint64_t>& in_use_;
  Owned<cl_mem> memory_;
};

class Driver final : public gpu::Driver {
 public:
  Driver(const DeviceRequest& request, const gpu::Settings& settings)
      : gpu_(request),
        maps_memory_(gpu_.info.shares_memory && !settings.stages_copies),
        programs_(gpu_, gpu::kept_files_of(request.cache_folder, gpu_.info)) {}
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  ~Driver() override {
    cl_.clFinish(gpu_.queue.get());
    // CLBlast's cached programs would keep the context alive, and be reused for a later context at the same address.
    if (has_used_clblast_) cl_.CLBlastClearCache();
  }

  const DeviceInfo& info() const override { return gpu_.info; }
  const gpu::Abilities& abilities() const override { return gpu_.abilities; }
  std::uint64_t memory_in_use() const override { return memory_in_use_; }

  // With the drivers of Intel, Qualcomm and Arm, mapping CL_MEM_ALLOC_HOST_PTR memory copies nothing.
  std::unique_ptr<gpu::Buffer> allocate(std::size_t bytes, gpu::Access access) override {
    const cl_mem_flags place = maps_memory_ && access != gpu::Access::none ? CL_MEM_ALLOC_HOST_PTR : 0;
    const Writing writing = !maps_memory_ && access == gpu::Access::rarely ? Writing::by_copying : Writing::by_mapping;
    return std::make_unique<Buffer>(gpu_, bytes, CL_MEM_READ_WRITE | place, writing, memory_in_use_);
  }

  void run(std::span<const gpu::Launch> launches, const Cancellation* cancellation) override {
    Owned<cl_event> earlier;
    for (const gpu::Launch& launch : launches) {
      if (launch.starts_submission && &launch != launches.data()) {
        // One submission is queued while another runs, so that the GPU is never idle.
        if (const Owned<cl_event> running = std::exchange(earlier, submit())) wait_for(running.get());
        throw_if_cancelled(cancellation);
      }
      if (std::find(launch.groups.begin(), launch.groups.end(), 0) != launch.groups.end()) continue;
      launch.kernel.code == gpu::Code::library_product ? multiply(launch) : enqueue(launch);
      if ((&launch - launches.data()) % kLaunchesInFlush == kLaunchesInFlush - 1)
        gpu_.check(cl_.clFlush(gpu_.queue.get()), "clFlush");
    }
    wait_for(submit().get());
  }

 private:
  Owned<cl_event> submit() const {
    cl_event event = nullptr;
    gpu_.check(cl_.clEnqueueMarkerWithWaitList(gpu_.queue.get(), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
    Owned<cl_event> owned(event);
    gpu_.check(cl_.clFlush(gpu_.queue.get()), "clFlush");
    return owned;
  }

  void wait_for(cl_event event) const { gpu_.check(cl_.clWaitForEvents(1, &event), "clWaitForEvents"); }

  void enqueue(const gpu::Launch& launch) {
    cl_kernel kernel = programs_.of(launch.kernel);
    cl_uint index = 0;
    for (const gpu::Buffer* buffer : launch.buffers) {
      if (buffer == nullptr) break;
      const std::array memory = {Buffer::handle_of(buffer)};
      gpu_.check(cl_.clSetKernelArg(kernel, index++, sizeof(memory), &memory), "clSetKernelArg");
    }
    gpu_.check(cl_.clSetKernelArg(kernel, index, launch.parameter_bytes, launch.parameters.data()), "clSetKernelArg");
    const std::array<std::size_t, 3> local = {static_cast<std::size_t>(launch.kernel.threads), 1, 1};
    std::array<std::size_t, 3> global{};
    std::transform(local.begin(), local.end(), launch.groups.begin(), global.begin(), std::multiplies());
    gpu_.check(cl_.clEnqueueNDRangeKernel(gpu_.queue.get(), kernel, 3, nullptr, global.data(), local.data(), 0, nullptr,
                                          nullptr),
               "clEnqueueNDRangeKernel");
  }

  void multiply(const gpu::Launch& launch) {
    ProductParameters product{};
    std::memcpy(&product, launch.parameters.data(), sizeof(product));
    const std::size_t first = product.first_y * BLOCK;
    const std::size_t rows = std::min<std::size_t>(launch.groups[1] * BLOCK, product.rows - first);
    const std::size_t depth = product.source_blocks * BLOCK;
    const std::size_t columns = product.panels * BLOCK;
    cl_command_queue queue = gpu_.queue.get();
    has_used_clblast_ = true;
    gpu_.check(cl_.CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, rows, columns, depth, 1,
                                Buffer::handle_of(launch.buffers[0]), first * depth, depth,
                                Buffer::handle_of(launch.buffers[2]), 0, depth, 0, Buffer::handle_of(launch.buffers[1]),
                                first * columns, columns, &queue, nullptr),
               "CLBlastSgemm");
  }

  Gpu gpu_;
  const Library& cl_ = gpu_.cl;
  bool maps_memory_;
  bool has_used_clblast_ = false;
  Programs programs_;
  std::atomic<std::uint64_t> memory_in_use_ = 0;  // A cache may be freed on any thread.
};

std::unique_ptr<gpu::Driver> make_driver(const DeviceRequest& request, const gpu::Settings& settings) {
  return std::make_unique<Driver>(request, settings);
}

}  // namespace
}  // namespace opencl

std::unique_ptr<Device> make_opencl_device(const DeviceRequest& request) {
  return gpu::make_gpu_device(request, opencl::make_driver);
}

}  // namespace fluister
