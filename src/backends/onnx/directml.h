#pragma once

#include <onnxruntime_cxx_api.h>

#include <memory>

#include "base/system.h"
#include "fluister/device_options.h"

namespace fluister::onnx {

// The Direct3D device and command queue that all sessions on a GPU share. By default each session would create its own,
// and could then not use the KV caches that another session has stored.
class DirectMlGpu {
 public:
  virtual ~DirectMlGpu() = default;
  virtual bool has_float16() const = 0;
  virtual void serve(Ort::SessionOptions& options) const = 0;
};

// Opens a GPU and describes it in `info`. GPUs are numbered from the fastest. Only on Windows.
std::unique_ptr<DirectMlGpu> open_directml_gpu(const SharedLibrary& directml, int number, DeviceInfo& info);

}  // namespace fluister::onnx
