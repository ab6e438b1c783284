#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "backends/device_module.h"
#include "backends/kept_files.h"
#include "backends/onnx/directml.h"
#include "backends/onnx/installation.h"
#include "backends/onnx/providers.h"
#include "backends/onnx/runtime.h"

namespace fluister::onnx {

// One execution provider on one piece of hardware. It turns ONNX models into sessions.
class Engine {
 public:
  Engine(const DeviceRequest& request, const Installation& installation);

  const DeviceInfo& info() const { return info_; }
  std::size_t bytes_in_part() const { return bytes_in_part_; }

  std::string find_kept(std::string_view name) const { return kept_files_->find(name); }
  void keep(std::string_view name, std::string_view contents) { keeps_all_ &= kept_files_->keep(name, contents); }
  bool keeps_all() const { return keeps_all_; }

  Ort::Session open(const std::string& model);
  // Like open(), but caches the compiled model on disk if the provider supports that. `on_compile` is called before a
  // slow compilation.
  Ort::Session open_and_keep(const std::string& model, const std::function<void()>& on_compile);
  // Opens the model with ONNX Runtime's CPU provider, whatever the device.
  Ort::Session open_on_cpu(const std::string& model);

  template <typename Action>
  decltype(auto) attempt(const char* doing, const Action& action) {
    return runtime_.attempt(info_.name, doing, action);
  }

 private:
  void read_settings(const DeviceRequest& request);
  void expect_built_in() const;
  void start_directml(const DeviceRequest& request, const Installation& installation);
  void find_hardware(const DeviceRequest& request, const Installation& installation);
  Ort::SessionOptions cpu_options() const;
  Ort::SessionOptions session_options();
  std::string compile(const std::string& model);

  const Provider& provider_;
  Runtime& runtime_;
  DeviceInfo info_;
  std::optional<Ort::ConstEpDevice> hardware_;  // Not set if the provider is built into the runtime.
  std::unique_ptr<DirectMlGpu> directml_gpu_;
  std::unordered_map<std::string, std::string> options_;
  std::size_t bytes_in_part_ = 400'000'000;
  std::optional<KeptFiles> kept_files_;
  bool keeps_all_ = true;
};

}  // namespace fluister::onnx
