#pragma once

#include <map>

#include "backends/gpu/kept_files.h"
#include "backends/opencl/gpu.h"

namespace fluister::opencl {

// The kernels. Each is compiled at its first use, or loaded from the disk cache.
class Programs {
 public:
  Programs(const Gpu& gpu, KeptFiles files) : gpu_(gpu), files_(std::move(files)) {}

  cl_kernel of(const gpu::Kernel& kernel);

 private:
  Owned<cl_program> load(const std::string& binary) const;
  Owned<cl_program> compile(const gpu::Kernel& kernel) const;
  std::string binary_of(cl_program program) const;

  const Gpu& gpu_;
  KeptFiles files_;
  std::map<gpu::Kernel, Owned<cl_kernel>> kernels_;
};

}  // namespace fluister::opencl
