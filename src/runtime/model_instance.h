#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "fluister/model.h"
#include "graph/device.h"

namespace fluister {

// A model that is loaded on one device. Each model family derives its own, with the functions that run its graphs.
// Everything in it can be made again from the model's files, so a device that fails loses nothing but time.
class ModelInstance {
 public:
  // What the model can do on this device. Fixed once it is loaded.
  struct Limits {
    int batch_windows = 1;
    int max_decoder_rows = 0;         // In one decoder step.
    bool has_frozen_padding = false;  // It is computed already, and the model is known to keep its accuracy with it.
    bool can_merge_frames = false;
  };

  explicit ModelInstance(const DeviceOptions& options);
  virtual ~ModelInstance() = default;

  Device& device() const { return *device_; }
  const std::string& name() const { return device_->info().name; }

  virtual Limits limits() const = 0;
  // The file that holds its packed weights. Empty if there is none.
  virtual std::filesystem::path prepared_path() const = 0;

  // Compile those graphs now instead of at their first run. A GPU holds the weights of the compiled graphs only.
  virtual void prepare_encoder(const ModelOptions& options) = 0;
  virtual void prepare_decoder(const ModelOptions& options) = 0;

  // A thread holds this lock while it uses the device. It is fair: a thread that asks again at once goes behind one
  // that is waiting.
  std::unique_lock<std::mutex> lock();

 private:
  std::unique_ptr<Device> device_;
  std::mutex next_in_line_;
  std::mutex in_use_;
};

// Tells `options.on_trace` which kernel runs each kind of op of the graph that is called `name`.
void trace_kernels(std::string_view name, const Graph& graph, const Program& compiled, const Device& device,
                   const ModelOptions& options);

}  // namespace fluister
