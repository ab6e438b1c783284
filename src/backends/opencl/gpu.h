#pragma once

#include "backends/gpu/gpu_device.h"
#include "backends/opencl/library.h"

namespace fluister::opencl {

// One OpenCL device, with an in-order queue.
struct Gpu {
  explicit Gpu(const DeviceRequest& request);

  // Throws unless `status` is CL_SUCCESS.
  void check(cl_int status, const char* call) const;

  const Library& cl = library();
  DeviceInfo info;
  gpu::Abilities abilities;
  cl_device_id device = nullptr;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
};

// Returns the string from an OpenCL query of the form `get(size, value, size_needed)`.
template <typename Query>
std::string text_from(const Query& get) {
  std::size_t size = 0;
  get(0, nullptr, &size);
  std::string text(size, '\0');
  get(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace fluister::opencl
