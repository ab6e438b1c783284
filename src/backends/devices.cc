#include "backends/devices.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "backends/checks/self_check.h"
#include "backends/cpu/cpu_device.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/device_module.h"
#include "backends/device_names.h"
#include "backends/modules.h"
#include "backends/onnx/onnx_device.h"
#include "backends/onnx/providers.h"
#include "backends/opencl/opencl_device.h"
#include "backends/reference/reference_device.h"
#include "backends/vulkan/vulkan_device.h"
#include "base/errors.h"
#include "base/processors.h"
#include "fluister/devices.h"

namespace fluister {
namespace {

std::unique_ptr<Device> make_own_cpu(const DeviceOptions& options, const VariantListener&) {
  const Precision precision = options.precision.value_or(Precision::int8);
  if (precision != Precision::int8 && precision != Precision::float32) {
    fail(ErrorKind::device, "cpu computes at int8 or float32. For {}, name onednn:cpu or onednn:gpu as the device.",
         precision_name(precision));
  }
  return make_cpu_device(cpu::choose_kernels(options.instruction_set), precision, thread_count(options));
}

template <const Module& Provider>
std::unique_ptr<Device> make_provided_cpu(const DeviceOptions& options, const VariantListener&) {
  const cpu::Kernels& kernels = cpu::choose_kernels(options.instruction_set);
  void* entry = load_symbol(Provider, "fluister_matrix_provider_1");
  return make_cpu_device(kernels, *reinterpret_cast<decltype(&fluister_matrix_provider_1)>(entry)(),
                         thread_count(options));
}

DeviceRequest request_of(const DeviceOptions& options, const VariantListener& on_variant = {}) {
  return {options.name,
          options.precision,
          thread_count(options),
          cpu::processor_name(),
          cpu::choose_kernels(options.instruction_set),
          split_number(options.name).second,
          options.settings,
          options.allows_software,
          options.cache_folder.value_or(default_cache_folder()),
          on_variant};
}

template <const Module& Home>
std::unique_ptr<Device> make_in_module(const DeviceOptions& options, const VariantListener&) {
  const DeviceRequest request = request_of(options);
  const auto& module = *static_cast<const DeviceModule*>(load_symbol(Home, "fluister_device_module"));
  if (std::string_view(module.release) != FLUISTER_VERSION) fail_of_another_release(Home);
  return module.make(request);
}

[[maybe_unused, noreturn]] void fail_as_not_built(const DeviceOptions& options) {
  fail(ErrorKind::device, "This build has no {}. docs/build.md says what it takes to build it.", options.name);
}

std::unique_ptr<Device> make_vulkan(const DeviceOptions& options, [[maybe_unused]] const VariantListener& on_variant) {
#if defined(FLUISTER_HAS_VULKAN)
  return make_vulkan_device(request_of(options, on_variant));
#else
  fail_as_not_built(options);
#endif
}

std::unique_ptr<Device> make_opencl(const DeviceOptions& options, [[maybe_unused]] const VariantListener& on_variant) {
#if defined(FLUISTER_HAS_OPENCL)
  return make_opencl_device(request_of(options, on_variant));
#else
  fail_as_not_built(options);
#endif
}

std::unique_ptr<Device> make_onnx(const DeviceOptions& options, const VariantListener&) {
#if defined(FLUISTER_HAS_ONNX)
  const onnx::Installation installation = onnx::find_installation(options.name);
  if (!installation.is_complete) onnx::fail_of_missing(options.name, installation);
  return make_onnx_device(request_of(options), installation);
#else
  fail_as_not_built(options);
#endif
}

// All that the rest of the program needs to know about a back end without loading it.
struct Traits {
  bool is_foreign = false;         // It runs another vendor's library or driver.
  bool has_numbered_gpus = false;  // A number after its name, as in "vulkan:1", selects a GPU.
  bool takes_settings = false;     // It accepts DeviceOptions::settings.
  bool starts_slowly = false;      // It may compile or tune kernels when it is opened.
  bool only_encodes = false;       // It is not meant to run the decoder.
  bool is_gpu_for_conformers = false;
};

struct Backend {
  std::string_view name;
  std::unique_ptr<Device> (*make)(const DeviceOptions&, const VariantListener&);
  Traits traits;
  const Module* module = nullptr;  // Null if its code is linked into the program.
};

constexpr Traits kGpuApi = {.is_foreign = true,
                            .has_numbered_gpus = true,
                            .takes_settings = true,
                            .starts_slowly = true,
                            .is_gpu_for_conformers = true};

constexpr Module kOpenBlas = {"openblas", "OpenBLAS", "libopenblas-dev"};
constexpr Module kRuy = {"ruy", "ruy", "libruy-dev and libcpuinfo-dev, from Debian 13 on"};
constexpr Module kOneDnn = {"onednn", "oneDNN", "libdnnl-dev and ocl-icd-opencl-dev"};

constexpr auto kBackends = std::to_array<Backend>({
    {kOwnDevice, make_own_cpu},
    {"cpu:openblas", make_provided_cpu<kOpenBlas>, {.is_foreign = true}, &kOpenBlas},
    {"cpu:ruy", make_provided_cpu<kRuy>, {.is_foreign = true}, &kRuy},
    {"onednn:cpu", make_in_module<kOneDnn>, {.is_foreign = true}, &kOneDnn},
    {"onednn:gpu", make_in_module<kOneDnn>, {.is_foreign = true, .starts_slowly = true}, &kOneDnn},
    {kVulkan, make_vulkan, kGpuApi},
    {kOpenCl, make_opencl, kGpuApi},
    // This row must stay last, because device_names() lists ONNX Runtime's providers before it.
    {"reference", [](const DeviceOptions&, const VariantListener&) { return make_reference_device(); }},
});

// ONNX Runtime's providers have their own table, in onnx/providers.cc. This turns a row of that into a row of ours.
Backend backend_of(const onnx::Provider& provider) {
  return {provider.device,
          make_onnx,
          {.is_foreign = true,
           .has_numbered_gpus = provider.has_numbered_gpus,
           .takes_settings = true,
           .starts_slowly = true,
           .only_encodes = provider.hardware == onnx::Hardware::npu}};
}

std::optional<Backend> find_backend(std::string_view name) {
  if (const onnx::Provider* provider = onnx::find_provider(name)) return backend_of(*provider);
  if (name == kAutomaticDevice) name = kOwnDevice;
  for (const Backend& backend : kBackends) {
    if (backend.name == (backend.traits.has_numbered_gpus ? split_number(name).first : name)) return backend;
  }
  return std::nullopt;
}

Backend backend_of(std::string_view name) {
  if (const std::optional<Backend> backend = find_backend(name)) return *backend;
  fail(ErrorKind::invalid_argument, "There is no device '{}'. Choose from: auto, {}.", name,
       fmt::join(device_names(), ", "));
}

// The file that a foreign device needs, or an empty path if it needs none. Returns nothing if the device is not foreign
// or its module is missing.
std::optional<std::filesystem::path> foreign_file_of(const Backend& backend) {
  if (!backend.traits.is_foreign) return std::nullopt;
  if (backend.module == nullptr) return std::filesystem::path();
  std::error_code ignored;
  const std::filesystem::path file = module_file(*backend.module);
  return std::filesystem::exists(file, ignored) ? std::optional(file) : std::nullopt;
}

}  // namespace

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  names.reserve(kBackends.size());
  for (const Backend& backend : kBackends) names.emplace_back(backend.name);
  for (const onnx::Provider& provider : onnx::providers()) names.emplace(names.end() - 1, provider.device);
  return names;
}

std::vector<ForeignDevice> foreign_devices() {
  std::vector<ForeignDevice> devices;
  for (const Backend& backend : kBackends) {
    if (const auto file = foreign_file_of(backend)) devices.push_back({std::string(backend.name), *file});
  }
  for (const onnx::Provider& provider : onnx::providers()) {
    const auto [runtime, plugin, is_complete] = onnx::find_installation(provider.device);
    if (is_complete) devices.push_back({std::string(provider.device), plugin.empty() ? runtime : plugin});
  }
  return devices;
}

bool is_foreign_device(std::string_view name) {
  if (onnx::find_provider(name) != nullptr) return onnx::find_installation(name).is_complete;
  const std::optional<Backend> backend = find_backend(name);
  return backend && foreign_file_of(*backend);
}

bool is_gpu_api(std::string_view name) { return backend_of(name).traits.has_numbered_gpus; }

bool is_gpu_for_conformers(std::string_view name) { return backend_of(name).traits.is_gpu_for_conformers; }

bool takes_settings(std::string_view name) { return backend_of(name).traits.takes_settings; }

bool starts_slowly(std::string_view name) { return backend_of(name).traits.starts_slowly; }

bool only_encodes(std::string_view name) {
  const std::optional<Backend> backend = find_backend(name);
  return backend && backend->traits.only_encodes;
}

std::string next_gpu_name(std::string_view name) {
  const auto [family, number] = split_number(name);
  return fmt::format("{}:{}", family, number + 1);
}

void validate(const DeviceOptions& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    fail(ErrorKind::invalid_argument, "The number of threads is {}; it must be 1 to {}, or 0 for one on each core.",
         options.threads, kMaxThreads);
  }
  if (!(options.timeout_seconds > 0)) {
    fail(ErrorKind::invalid_argument, "The time-out of devices is {} s; it must be more than 0.",
         options.timeout_seconds);
  }
  if (!takes_settings(options.name) && !options.settings.empty()) {
    fail(ErrorKind::invalid_argument,
         "The device option '{}' is for vulkan, opencl or ONNX Runtime's devices. Name one of those as the device.",
         options.settings.begin()->first);
  }
}

int thread_count(const DeviceOptions& options) {
  return options.threads > 0 ? options.threads : std::min(usable_cores(), kMaxThreads);
}

std::unique_ptr<Device> make_device(const DeviceOptions& options, const VariantListener& on_variant) {
  validate(options);
  auto device = backend_of(options.name).make(options, on_variant);
  if (options.precision && *options.precision != device->info().precision) {
    fail(ErrorKind::device, "{} computes at {} only. Leave out the precision, or choose another device.", options.name,
         precision_name(device->info().precision));
  }
  return device;
}

std::unique_ptr<Device> open_device(const DeviceOptions& options) {
  auto device = make_device(options);
  self_check(*device);
  return device;
}

}  // namespace fluister
