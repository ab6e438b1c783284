#pragma once

#include <onnxruntime_cxx_api.h>

#include <memory>

#include "base/system.h"
#include "fluister/device_options.h"

namespace fluister::onnx {

// A GPU's one device and queue of commands. Left to itself each session would make its own, and could then not be given
// the caches that another has stored.
class DirectMlGpu {
 public:
  virtual ~DirectMlGpu() = default;
  virtual bool has_float16() const = 0;
  virtual void serve(Ort::SessionOptions& options) const = 0;
};

// Only on Windows. GPUs are numbered from the fastest. It describes the one that it opens in `info`.
std::unique_ptr<DirectMlGpu> open_directml_gpu(const SharedLibrary& directml, int number, DeviceInfo& info);

}  // namespace fluister::onnx
