#include "backends/opencl/gpu.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/system.h"

namespace fluister::opencl {
namespace {

constexpr int kMinThreads = 64;
constexpr std::size_t kMinSharedBytes = 16 << 10;

template <typename Value>
Value property(cl_device_id device, cl_device_info name) {
  if constexpr (std::is_same_v<Value, std::string>) {
    return text_from([&](auto... query) { return library().clGetDeviceInfo(device, name, query...); });
  } else {
    Value value{};
    library().clGetDeviceInfo(device, name, sizeof(value), &value, nullptr);
    return value;
  }
}

// An error gives an empty list, because a platform without devices returns an error.
template <typename Handle, typename Query>
std::vector<Handle> list_from(const Query& get) {
  cl_uint count = 0;
  if (get(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  return get(count, handles.data(), nullptr) == CL_SUCCESS ? handles : std::vector<Handle>();
}

std::vector<cl_device_id> find_devices() {
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : list_from<cl_platform_id>(library().clGetPlatformIDs)) {
    const auto own = list_from<cl_device_id>([&](cl_uint room, cl_device_id* list, cl_uint* count) {
      return library().clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU, room, list, count);
    });
    devices.insert(devices.end(), own.begin(), own.end());
  }
  if (devices.empty()) {
    fail(ErrorKind::device, "OpenCL finds no GPU. Install its driver{}.",
         kOnWindows ? ""
                    : " (Debian: intel-opencl-icd, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi) and join the group "
                      "'render'; give a container --device /dev/dri");
  }
  return devices;
}

gpu::Candidate candidate_of(cl_device_id device) {
  const bool is_software = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  return {property<std::string>(device, CL_DEVICE_NAME), is_software ? DeviceKind::software_gpu : DeviceKind::gpu,
          is_software || property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0};
}

}  // namespace

Gpu::Gpu(const DeviceRequest& request) {
  const std::vector<cl_device_id> devices = find_devices();
  std::vector<gpu::Candidate> candidates(devices.size());
  std::transform(devices.begin(), devices.end(), candidates.begin(), candidate_of);
  device = devices[gpu::choose_gpu(request, candidates, info)];

  // The version is "OpenCL 1.2" or similar, followed by vendor-specific text.
  std::string version = property<std::string>(device, CL_DEVICE_VERSION);
  version = version.substr(0, version.find(' ', std::string_view("OpenCL ").size()));
  abilities = {.most_threads = static_cast<int>(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
               .shared_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
               .largest_buffer = std::min<cl_ulong>(property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE), 1 << 30),
               .library = cl.CLBlastSgemm != nullptr};
  if (version < "OpenCL 1.2" || abilities.most_threads < kMinThreads || abilities.shared_bytes < kMinSharedBytes) {
    fail(ErrorKind::device, "{} has {}, {} threads in a group and {} bytes of local memory; 1.2, {} and {} are needed.",
         info.hardware, version, abilities.most_threads, abilities.shared_bytes, kMinThreads, kMinSharedBytes);
  }
  info.library = version + (abilities.library ? " with CLBlast" : " without CLBlast");
  info.driver = property<std::string>(device, CL_DRIVER_VERSION);
  info.memory = property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);

  cl_int status = CL_SUCCESS;
  context.reset(cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  check(status, "clCreateContext");
  queue.reset(cl.clCreateCommandQueue(context.get(), device, 0, &status));
  check(status, "clCreateCommandQueue");
}

void Gpu::check(cl_int status, const char* call) const {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    fail(ErrorKind::out_of_memory, "{} is out of memory. Use a smaller model, or decode on cpu.", info.name);
  }
  fail(ErrorKind::device, "{} failed in {} with error {}. Update its driver.", info.name, call, status);
}

}  // namespace fluister::opencl
