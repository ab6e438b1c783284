#pragma once

#include "backends/gpu/gpu_device.h"
#include "backends/opencl/library.h"

namespace fluister::opencl {

// One OpenCL device, with a queue that keeps its order.
struct Gpu {
  explicit Gpu(const DeviceRequest& request);

  // Throws unless `status` is that of success.
  void check(cl_int status, const char* call) const;

  const Library& cl = library();
  DeviceInfo info;
  gpu::Abilities abilities;
  cl_device_id device = nullptr;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
};

// The text that `get(size, value, size_needed)`, one of OpenCL's queries, gives.
template <typename Query>
std::string text_from(const Query& get) {
  std::size_t size = 0;
  get(0, nullptr, &size);
  std::string text(size, '\0');
  get(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace fluister::opencl
