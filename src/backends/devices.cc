#include "backends/devices.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "backends/checks/self_check.h"
#include "backends/cpu/cpu_device.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/device_module.h"
#include "backends/modules.h"
#include "backends/reference/reference_device.h"
#include "base/errors.h"
#include "base/processors.h"
#include "fluister/devices.h"

namespace fluister {
namespace {

std::unique_ptr<Device> make_own_cpu(const DeviceOptions& options) {
  const Precision precision = options.precision.value_or(Precision::int8);
  if (precision != Precision::int8 && precision != Precision::float32) {
    fail(ErrorKind::device, "cpu computes at int8 or float32. For {}, name onednn:cpu or onednn:gpu as the device.",
         precision_name(precision));
  }
  return make_cpu_device(cpu::choose_kernels(options.instruction_set), precision, thread_count(options));
}

template <const Module& Provider>
std::unique_ptr<Device> make_provided_cpu(const DeviceOptions& options) {
  const cpu::Kernels& kernels = cpu::choose_kernels(options.instruction_set);
  void* entry = load_symbol(Provider, "fluister_matrix_provider_1");
  return make_cpu_device(kernels, *reinterpret_cast<decltype(&fluister_matrix_provider_1)>(entry)(),
                         thread_count(options));
}

template <const Module& Home>
std::unique_ptr<Device> make_in_module(const DeviceOptions& options) {
  const cpu::Kernels& kernels = cpu::choose_kernels(options.instruction_set);
  const auto& module = *static_cast<const DeviceModule*>(load_symbol(Home, "fluister_device_module"));
  if (std::string_view(module.release) != FLUISTER_VERSION) fail_of_another_release(Home);
  return module.make({options.name, options.precision, thread_count(options), cpu::processor_name(), kernels});
}

struct Backend {
  std::string_view name;
  std::unique_ptr<Device> (*make)(const DeviceOptions&);
  const Module* module = nullptr;
};

constexpr Module kOpenBlas = {"openblas", "OpenBLAS", "libopenblas-dev"};
constexpr Module kRuy = {"ruy", "ruy", "libruy-dev and libcpuinfo-dev, from Debian 13 on"};
constexpr Module kOneDnn = {"onednn", "oneDNN", "libdnnl-dev and ocl-icd-opencl-dev"};

constexpr std::array<Backend, 6> kBackends = {{
    {kOwnDevice, make_own_cpu},
    {"cpu:openblas", make_provided_cpu<kOpenBlas>, &kOpenBlas},
    {"cpu:ruy", make_provided_cpu<kRuy>, &kRuy},
    {"onednn:cpu", make_in_module<kOneDnn>, &kOneDnn},
    {"onednn:gpu", make_in_module<kOneDnn>, &kOneDnn},
    {"reference", [](const DeviceOptions&) { return make_reference_device(); }},
}};

const Backend& backend_of(const DeviceOptions& options) {
  for (const Backend& backend : kBackends) {
    if (backend.name == (options.name == kAutomaticDevice ? kOwnDevice : options.name)) return backend;
  }
  fail(ErrorKind::invalid_argument, "There is no device '{}'. Choose from: auto, {}.", options.name,
       fmt::join(device_names(), ", "));
}

}  // namespace

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  names.reserve(kBackends.size());
  for (const Backend& backend : kBackends) names.emplace_back(backend.name);
  return names;
}

std::vector<ModuleDevice> installed_module_devices() {
  std::vector<ModuleDevice> devices;
  for (const Backend& backend : kBackends) {
    if (backend.module == nullptr) continue;
    std::error_code ignored;
    const std::filesystem::path file = module_file(*backend.module);
    if (std::filesystem::exists(file, ignored)) devices.push_back({std::string(backend.name), file});
  }
  return devices;
}

bool is_installed_module_device(std::string_view name) {
  const std::vector<ModuleDevice> devices = installed_module_devices();
  return std::any_of(devices.begin(), devices.end(), [&](const ModuleDevice& device) { return device.name == name; });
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
  backend_of(options);
}

int thread_count(const DeviceOptions& options) {
  return options.threads > 0 ? options.threads : std::min(usable_cores(), kMaxThreads);
}

std::unique_ptr<Device> make_device(const DeviceOptions& options) {
  validate(options);
  auto device = backend_of(options).make(options);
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
