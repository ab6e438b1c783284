#include "backends/onednn/engine.h"
#include "base/errors.h"
#include "base/system.h"

#if DNNL_GPU_RUNTIME == DNNL_RUNTIME_OCL

#include <dnnl_ocl.hpp>
#include <filesystem>
#include <fstream>
#include <vector>

namespace fluister::onednn {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDriver =
    kOnWindows ? "Intel's graphics driver" : "Intel's OpenCL driver (Debian: intel-opencl-icd)";

std::string property(cl_device_id device, cl_device_info name) {
  std::size_t size = 0;
  clGetDeviceInfo(device, name, 0, nullptr, &size);
  std::vector<char> text(size + 1);
  clGetDeviceInfo(device, name, size, text.data(), nullptr);
  return text.data();
}

template <typename Number>
Number number(cl_device_id device, cl_device_info name) {
  Number value = 0;
  clGetDeviceInfo(device, name, sizeof value, &value, nullptr);
  return value;
}

// oneDNN reports only that it has no GPU. This asks the operating system whether there is one, to give a better error.
[[noreturn]] void fail_without_intel_gpu() {
  std::error_code ignored;
  for (fs::directory_iterator entry("/sys/class/drm", ignored), end; entry != end; entry.increment(ignored)) {
    const std::string name = entry->path().filename().string();
    std::string vendor;
    std::ifstream(entry->path() / "device/vendor") >> vendor;
    if (!name.starts_with("renderD") || vendor != "0x8086") continue;
    const std::string node = "/dev/dri/" + name;
    if (!std::fstream(node)) {
      fail(ErrorKind::device,
           "There is an Intel GPU, but {} cannot be opened. Join the group 'render'; give a container --device "
           "/dev/dri.",
           node);
    }
    fail(ErrorKind::device, "There is an Intel GPU, but OpenCL does not offer it. Install or update {}.", kDriver);
  }
  fail(ErrorKind::device,
       "oneDNN finds no Intel GPU{}. It needs Intel graphics that are turned on in the firmware, and {}. On this "
       "machine, leave out --device.",
       kOnWindows ? "" : ", and the system shows none", kDriver);
}

EngineTraits traits_of(cl_device_id device) {
  if (property(device, CL_DEVICE_EXTENSIONS).find("cl_intel_unified_shared_memory") == std::string::npos) {
    fail(ErrorKind::device, "The driver of {} lacks unified shared memory, which oneDNN needs. Update {}.",
         property(device, CL_DEVICE_NAME), kDriver);
  }
  // This pairing aborts the process on most kernels, and has none for float16.
  if (DNNL_VERSION_MAJOR < 3 && property(device, CL_DRIVER_VERSION).starts_with("22.43.")) {
    fail(ErrorKind::device,
         "Debian 12's Intel driver (22.43) cannot compile the GPU kernels of oneDNN 2. Use --device vulkan or "
         "--device opencl, which run on the same GPU.");
  }
  return {.hardware = property(device, CL_DEVICE_NAME),
          .driver = property(device, CL_DRIVER_VERSION),
          .features = property(device, CL_DEVICE_VERSION),
          .preferred_precision = Precision::float16,  // oneDNN's int8 kernels need Xe or later.
          .sizes_per_octave = 2,
          .attention_rows = 1536,
          .attention_scores = 4 * 1536 * 1536,
          .transposes_keys = false,
          .shares_memory = number<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
          .memory = number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)};
}

// This uses unified shared memory, because an OpenCL buffer cannot be passed to a primitive at an offset.
class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const dnnl::engine& engine) : Engine(engine, traits_of(dnnl::ocl_interop::get_device(engine))) {}

  DeviceMemory allocate(std::size_t bytes, Pages) override {
    const dnnl::memory::desc layout({static_cast<dnnl::memory::dim>(bytes)}, dnnl::memory::data_type::u8,
                                    dnnl::memory::format_tag::a);
    const dnnl::memory owner = dnnl::ocl_interop::make_memory(layout, handle(), dnnl::ocl_interop::memory_kind::usm);
    // Freeing memory does not wait for the primitives that still use it, so the deleter does.
    return {static_cast<std::byte*>(owner.get_data_handle()),
            [queue = stream(), owner](std::byte*) { dnnl_stream_wait(queue.get()); }};
  }

  DeviceMemory borrow(std::span<const std::byte> bytes) override { return copy_of(bytes); }

  dnnl::memory view(const dnnl::memory::desc& layout, const void* address) override {
    return dnnl::ocl_interop::make_memory(layout, handle(), dnnl::ocl_interop::memory_kind::usm,
                                          const_cast<void*>(address));
  }
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine() {
  // The Windows release delay-loads OpenCL.dll, and the first call would crash if it is missing.
  if (kOnWindows && SharedLibrary("OpenCL.dll").failure()) fail_without_intel_gpu();
  if (dnnl::engine::get_count(dnnl::engine::kind::gpu) == 0) fail_without_intel_gpu();
  return std::make_unique<GpuEngine>(dnnl::engine(dnnl::engine::kind::gpu, 0));
}

}  // namespace fluister::onednn

#else

std::unique_ptr<fluister::onednn::Engine> fluister::onednn::make_gpu_engine() {
  fail(ErrorKind::device,
       "This oneDNN was built without its OpenCL runtime, so it cannot use a GPU. Build fluister against one that has "
       "it: Debian 12's libdnnl-dev, or one made with -DONEDNN_GPU_RUNTIME=OCL.");
}

#endif
