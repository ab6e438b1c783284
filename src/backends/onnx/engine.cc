#include "backends/onnx/engine.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "base/errors.h"
#include "base/file_handle.h"

namespace fluister::onnx {
namespace {

// A part of this size plus one more block of the widest model still fits protobuf's limit of 2 GB.
constexpr std::size_t kMaxBytesInPart = 1'500'000'000;

std::vector<OrtHardwareDeviceType> types_for(Hardware hardware) {
  switch (hardware) {
    case Hardware::cpu:
      return {OrtHardwareDeviceType_CPU};
    case Hardware::gpu:
      return {OrtHardwareDeviceType_GPU};
    case Hardware::npu:
      return {OrtHardwareDeviceType_NPU};
    case Hardware::gpu_or_cpu:
      return {OrtHardwareDeviceType_GPU, OrtHardwareDeviceType_CPU};
    case Hardware::any:
      break;
  }
  return {OrtHardwareDeviceType_GPU, OrtHardwareDeviceType_NPU, OrtHardwareDeviceType_CPU};
}

std::string value_in(const Ort::ConstKeyValuePairs& pairs, const char* key) {
  const char* value = pairs.GetValue(key);
  return value == nullptr ? "" : value;
}

}  // namespace

Engine::Engine(const DeviceRequest& request, const Installation& installation)
    : provider_(*find_provider(request.name)),
      runtime_(Runtime::open(installation.runtime)),
      info_{.name = request.name,
            .hardware = request.processor,
            .threads = request.threads,
            .library = "ONNX Runtime " + runtime_.version(),
            .has_fixed_shapes = true} {
  if (request.precision == Precision::int8 && provider_.lacks_int8) {
    fail(ErrorKind::device, "{} computes at float16 or float32. Choose one of those.", request.name);
  }
  read_settings(request);
  attempt("start", [&] {
    provider_.is_directml ? start_directml(request, installation) : find_hardware(request, installation);
  });
  info_.precision = request.precision.value_or(info_.kind == DeviceKind::cpu ? Precision::float32 : Precision::float16);
  if (directml_gpu_ && !directml_gpu_->has_float16()) info_.precision = Precision::float32;
  const std::map sorted(options_.begin(), options_.end());
  // A plug-in may not report its version, so the time of its file is part of the cache key.
  const std::int64_t installed = stamp_of_file(installation.plugin).time;
  kept_files_.emplace(
      request.cache_folder, "compiled",
      fmt::format("{} {} {} {} {} {}", provider_.name, info_.hardware, info_.library, info_.driver, installed, sorted));
}

void Engine::read_settings(const DeviceRequest& request) {
  std::istringstream defaults{std::string(provider_.options)};
  for (std::string key, value; std::getline(defaults, key, '=') && std::getline(defaults, value, ' ');) {
    options_[key] = value;
  }
  for (const auto& [key, value] : request.settings) {
    if (key == "split") {
      const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), bytes_in_part_);
      if (error == std::errc() && end == value.data() + value.size() && bytes_in_part_ <= kMaxBytesInPart) continue;
      fail(ErrorKind::invalid_argument, "The device option split is '{}'; it must be 0 to {} bytes.", value,
           kMaxBytesInPart);
    }
    if (provider_.device == kCpuDevice || provider_.device == kDirectMlDevice) {
      fail(ErrorKind::invalid_argument, "{} has no device option '{}', only split.", request.name, key);
    }
    options_[key] = value;
  }
}

void Engine::expect_built_in() const {
  const std::vector<std::string> names = Ort::GetAvailableProviders();
  if (std::find(names.begin(), names.end(), provider_.name) != names.end()) return;
  fail(ErrorKind::device, "{} has no {}: it is another package than {}, or for another system.", info_.library,
       provider_.name, provider_.packages);
}

void Engine::start_directml(const DeviceRequest& request, const Installation& installation) {
  expect_built_in();
  const SharedLibrary directml(installation.plugin);
  if (const auto& failure = directml.failure()) fail(ErrorKind::device, "Cannot load {}. Install it again.", *failure);
  info_.library += " with DirectML";
  if (provider_.hardware == Hardware::npu) {
    // The provider finds the NPU by itself, and needs dxcore.dll for that.
    if (SharedLibrary("dxcore.dll").failure()) fail(ErrorKind::device, "{} needs Windows 11.", request.name);
    session_options();
    info_.kind = DeviceKind::npu;
    info_.hardware = "NPU beside " + request.processor;
  } else if constexpr (kOnWindows) {
    directml_gpu_ = open_directml_gpu(directml, request.index, info_);
  }
}

void Engine::find_hardware(const DeviceRequest& request, const Installation& installation) {
  if (provider_.hardware == Hardware::gpu) info_.kind = DeviceKind::gpu;
  if (provider_.hardware == Hardware::npu) info_.kind = DeviceKind::npu;
  if (installation.plugin.empty()) return expect_built_in();

  const std::string name(provider_.name.empty() ? installation.plugin.stem().string() : provider_.name);
  const std::vector<Ort::ConstEpDevice> devices = runtime_.devices_of_plugin(installation.plugin, name);
  const auto take_first = [&](OrtHardwareDeviceType type) {
    for (const Ort::ConstEpDevice& device : devices) {
      // A name with a dot is a mode that spreads work over other devices.
      const bool is_one_device = std::string_view(device.EpName()).find('.') == std::string_view::npos;
      if (!hardware_ && is_one_device && device.Device().Type() == type) hardware_ = device;
    }
  };
  for (const OrtHardwareDeviceType type : types_for(provider_.hardware)) take_first(type);
  // If Qualcomm's provider finds no NPU, it offers the CPU and simulates the chip that soc_model names.
  const bool simulates = !hardware_ && provider_.hardware == Hardware::npu && options_.contains("soc_model");
  if (simulates) take_first(OrtHardwareDeviceType_CPU);
  // The runtime does not list the GPUs of WSL and Jetson, but CUDA itself finds them.
  if (!hardware_ && provider_.device == kCudaDevice) return expect_built_in();
  if (!hardware_) {
    fail(ErrorKind::device, "{} finds no hardware for {} here. Check that it is there, and install its driver.", name,
         request.name);
  }

  const Ort::ConstHardwareDevice chip = hardware_->Device();
  info_.library += fmt::format(" with {}", hardware_->EpName());
  if (const std::string version = value_in(hardware_->EpMetadata(), "version"); !version.empty()) {
    info_.library += " " + version;
  }
  info_.driver = value_in(hardware_->EpMetadata(), "os_driver_version");
  if (simulates) {
    info_.kind = DeviceKind::software_gpu;
    info_.hardware = fmt::format("simulator of chip {}", options_["soc_model"]);
  } else if (chip.Type() != OrtHardwareDeviceType_CPU) {
    info_.kind = chip.Type() == OrtHardwareDeviceType_NPU ? DeviceKind::npu : DeviceKind::gpu;
    info_.shares_memory = value_in(chip.Metadata(), "Discrete") != "1";
    // An NPU may have no device id of its own. It is part of the processor, whose name then identifies it.
    info_.hardware =
        fmt::format("{} {:04x}:{:04x} beside {}", chip.Vendor(), chip.VendorId(), chip.DeviceId(), request.processor);
  }
}

Ort::SessionOptions Engine::cpu_options() const {
  Ort::SessionOptions options;
  options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_ERROR);
  options.SetIntraOpNumThreads(info_.threads);
  // Each session has its own threads, which must stop spinning so that the next session gets the cores.
  options.AddConfigEntry("session.force_spinning_stop", "1");
  // The runtime's fused integer matmuls round differently, and saturate on CPUs without VNNI.
  options.AddConfigEntry("session.disable_quant_qdq", "1");
  // The next optimization level helps only convolutions, and in version 1.32 it crashes on a float16 store.
  options.SetGraphOptimizationLevel(ORT_ENABLE_EXTENDED);
  // With the arena, each part would hold on to its peak memory.
  options.DisableCpuMemArena();
  return options;
}

Ort::SessionOptions Engine::session_options() {
  if (provider_.device == kCpuDevice) return cpu_options();
  Ort::SessionOptions options;
  options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_ERROR);
  options.SetIntraOpNumThreads(1);
  options.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
  // Memory patterns are planned by offsets, but DirectML's buffers have no addresses.
  if (provider_.is_directml) options.DisableMemPattern();
  if (directml_gpu_) {
    directml_gpu_->serve(options);
  } else if (hardware_) {
    options.AppendExecutionProvider_V2(runtime_.environment(), {*hardware_}, options_);
  } else if (provider_.device == kCudaDevice) {
    Ort::CUDAProviderOptions cuda;
    cuda.Update(options_);
    options.AppendExecutionProvider_CUDA_V2(*cuda);
  } else {
    options.AppendExecutionProvider(std::string(provider_.name), options_);
  }
  return options;
}

Ort::Session Engine::open(const std::string& model) {
  return attempt("compile a graph",
                 [&] { return Ort::Session(runtime_.environment(), model.data(), model.size(), session_options()); });
}

Ort::Session Engine::open_on_cpu(const std::string& model) {
  return attempt("calibrate",
                 [&] { return Ort::Session(runtime_.environment(), model.data(), model.size(), cpu_options()); });
}

std::string Engine::compile(const std::string& model) {
  return attempt("compile a graph", [&] {
    Ort::AllocatorWithDefaultOptions allocator;
    void* bytes = nullptr;
    std::size_t size = 0;
    Ort::ModelCompilationOptions options(runtime_.environment(), session_options());
    options.SetInputModelFromBuffer(model.data(), model.size())
        .SetEpContextEmbedMode(true)
        .SetOutputModelBuffer(allocator, &bytes, &size);
    Ort::ThrowOnError(Ort::CompileModel(runtime_.environment(), options));
    const Ort::MemoryAllocation owner(allocator, bytes, size);
    return std::string(static_cast<const char*>(bytes), size);
  });
}

Ort::Session Engine::open_and_keep(const std::string& model, const std::function<void()>& on_compile) {
  if (!provider_.compiles) return open(model);
  const std::string name = KeptFiles::hash_of(model) + ".onnx";
  if (const std::string kept = find_kept(name); !kept.empty()) {
    try {
      return open(kept);
    } catch (const Error& error) {
      // A new driver may reject the cached model even though the cache key has not changed. Then compile it again.
      if (error.kind() != ErrorKind::device) throw;
    }
  }
  on_compile();
  const std::string compiled = compile(model);
  Ort::Session session = open(compiled);
  keep(name, compiled);
  return session;
}

}  // namespace fluister::onnx
