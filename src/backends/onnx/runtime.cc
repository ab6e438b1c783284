#include "backends/onnx/runtime.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/errors.h"
#include "base/system.h"

namespace fluister::onnx {
namespace {

// Loads the library, initializes the C++ API's function table, and returns the library's version.
std::string load_runtime(const std::filesystem::path& file) {
  // DisableTelemetryEvents() would come too late to stop the first report.
  set_environment_variable("ORT_DISABLE_TELEMETRY", "1");
  const SharedLibrary library(file);
  void* entry = library.find("OrtGetApiBase");
  if (entry == nullptr) {
    fail(ErrorKind::device, "Cannot load ONNX Runtime: {}. Install it again{}.",
         library.failure().value_or(file.string() + " is another library"),
         kOnWindows ? ", and Microsoft's Visual C++ Redistributable" : "");
  }
  const OrtApiBase& base = *reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  std::string version = base.GetVersionString();
  // Check the version first, because the runtime prints a message when it is asked for an API version that it lacks.
  const bool is_too_old = version.starts_with("1.") && std::strtol(version.c_str() + 2, nullptr, 10) < ORT_API_VERSION;
  const OrtApi* api = is_too_old ? nullptr : base.GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    fail(ErrorKind::device, "{} is ONNX Runtime {}, but 1.{} or later is needed. Upgrade it.", file.string(), version,
         ORT_API_VERSION);
  }
  Ort::InitApi(api);
  return version;
}

}  // namespace

Runtime& Runtime::open(const std::filesystem::path& file) {
  // The runtime is never destroyed, because at exit its plug-ins may be unloaded before it.
  static Runtime& runtime = *new Runtime(load_runtime(file));
  return runtime;
}

Runtime::Runtime(std::string version) : version_(std::move(version)) {
  const auto log = [](void* self, OrtLoggingLevel, const char*, const char*, const char*, const char* message) {
    auto& runtime = *static_cast<Runtime*>(self);
    const std::lock_guard lock(runtime.log_mutex_);
    if (runtime.logged_error_.empty()) runtime.logged_error_ = message;
  };
  attempt("ONNX Runtime", "start", [&] {
    environment_ = Ort::Env(ORT_LOGGING_LEVEL_ERROR, "fluister", log, this);
    environment_.DisableTelemetryEvents();
  });
}

std::string Runtime::take_logged_error() {
  const std::lock_guard lock(log_mutex_);
  return std::exchange(logged_error_, {});
}

Error Runtime::error_of(std::string_view device, const char* doing, const Ort::Exception& exception) {
  std::string reason = exception.what();
  const std::string logged = take_logged_error();
  if (!logged.empty() && logged.find(reason) == std::string::npos) reason += " It logged: " + logged;
  std::replace(reason.begin(), reason.end(), '\n', ' ');
  // ONNX Runtime has no error code for running out of memory.
  const bool lacks_memory =
      reason.find("bad_alloc") != std::string::npos || reason.find("Failed to allocate memory") != std::string::npos;
  return {lacks_memory ? ErrorKind::out_of_memory : ErrorKind::device,
          fmt::format("{} cannot {}: {}", device, doing, reason)};
}

std::vector<Ort::ConstEpDevice> Runtime::devices_of_plugin(const std::filesystem::path& file, std::string_view name) {
  const std::lock_guard lock(plugins_mutex_);
  const std::filesystem::path key = std::filesystem::weakly_canonical(file);
  if (!plugins_.contains(key)) {
    const std::vector<Ort::ConstEpDevice> earlier = environment_.GetEpDevices();
    environment_.RegisterExecutionProviderLibrary(std::string(name).c_str(), file.native());
    std::vector<Ort::ConstEpDevice> added = environment_.GetEpDevices();
    std::erase_if(added, [&](const OrtEpDevice* device) {
      return std::any_of(earlier.begin(), earlier.end(), [&](const OrtEpDevice* one) { return one == device; });
    });
    plugins_[key] = std::move(added);
  }
  return plugins_[key];
}

}  // namespace fluister::onnx
