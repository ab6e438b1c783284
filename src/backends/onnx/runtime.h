#pragma once

#include <onnxruntime_cxx_api.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "fluister/error.h"

namespace fluister::onnx {

// The process's one instance of ONNX Runtime. It is never unloaded.
class Runtime {
 public:
  // Only the first call that succeeds loads `file`.
  static Runtime& open(const std::filesystem::path& file);

  const std::string& version() const { return version_; }
  Ort::Env& environment() { return environment_; }

  // Registers the plug-in in `file`, and returns the devices that it found.
  std::vector<Ort::ConstEpDevice> devices_of_plugin(const std::filesystem::path& file, std::string_view name);

  // Calls `action`, and turns ONNX Runtime's exceptions into ours: "`device` cannot `doing`: ...".
  template <typename Action>
  decltype(auto) attempt(std::string_view device, const char* doing, const Action& action) {
    take_logged_error();
    try {
      return action();
    } catch (const Ort::Exception& exception) {
      throw error_of(device, doing, exception);
    }
  }

 private:
  explicit Runtime(std::string version);
  std::string take_logged_error();
  Error error_of(std::string_view device, const char* doing, const Ort::Exception& exception);

  std::string version_;
  std::mutex log_mutex_;
  // The first error that was logged. It often has the cause, while the exception has only the effect.
  std::string logged_error_;
  Ort::Env environment_{nullptr};
  std::mutex plugins_mutex_;
  std::map<std::filesystem::path, std::vector<Ort::ConstEpDevice>> plugins_;
};

}  // namespace fluister::onnx
