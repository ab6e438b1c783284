#include "backends/devices_under_test.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <type_traits>

#include "backends/cpu/cpu_device.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/devices.h"
#include "backends/emulated_vnni.h"
#include "base/system.h"
#include "fluister/error.h"

namespace fluister {
namespace {

// A naive matrix provider, so that the cpu device's side of the interface is tested without any library.
template <typename Factor, typename Sum>
void multiply_plainly(const ProvidedProduct<Factor, Sum>& product) {
  for (int row = 0; row < product.row_count; ++row) {
    for (int column = 0; column < product.column_count; ++column) {
      const Factor* values = product.rows + row * product.stride;
      const double sum =
          std::inner_product(values, values + product.depth, product.weights + column * product.stride, 0.0);
      Sum& out = product.out[row * product.out_stride + column];
      out = static_cast<Sum>(std::is_integral_v<Sum> ? sum : out + sum);
    }
  }
}

constexpr MatrixProvider kFloatProvider = {"floats", "test", "loops", multiply_plainly};
constexpr MatrixProvider kInt8Provider = {"bytes", "test", "loops", nullptr, multiply_plainly};

std::vector<DeviceUnderTest> devices_under_test() {
  std::vector<DeviceUnderTest> devices;
  for (const cpu::Kernels* kernels : kernels_under_test()) {
    const auto add = [&](Precision precision, const char* suffix) {
      devices.push_back({test_name(kernels->name) + suffix,
                         [=](int threads) { return make_cpu_device(*kernels, precision, threads); }});
    };
    add(Precision::int8, "_int8");
    // The emulated tables have the portable float kernels.
    if (!std::string_view(kernels->name).starts_with("emulated")) add(Precision::float32, "_float32");
  }
  for (const MatrixProvider* provider : {&kFloatProvider, &kInt8Provider}) {
    devices.push_back({std::string("emulated_provider_of_") + provider->name,
                       [=](int threads) { return make_cpu_device(cpu::choose_kernels(""), *provider, threads); }});
  }
#if defined(FLUISTER_HAS_ONEDNN)
  for (const Precision precision : kPrecisions) {
    const auto make = [=](int threads) { return make_device({"onednn:cpu", precision, threads}); };
    try {
      make(1);
      devices.push_back({"onednn_" + std::string(precision_name(precision)), make, /*is_bit_identical=*/false});
    } catch (const Error&) {
      // Not every CPU has 16-bit floats.
      if (precision == Precision::int8 || precision == Precision::float32) throw;
    }
  }
#endif
#if defined(FLUISTER_GPU_APIS)
  for (const std::string api : {FLUISTER_GPU_APIS}) {
    devices.push_back({api, [=](int threads) { return make_device(plain_gpu(api, threads)); }});
  }
#endif
#if defined(FLUISTER_TEST_ONNXRUNTIME)
  set_environment_variable("FLUISTER_ONNXRUNTIME", FLUISTER_TEST_ONNXRUNTIME "/onnxruntime/capi");
  for (const Precision precision : {Precision::float32, Precision::float16, Precision::int8}) {
    const auto make = [=](int threads) { return make_device({"onnx:cpu", precision, threads}); };
    devices.push_back({"onnx_" + std::string(precision_name(precision)), make, /*is_bit_identical=*/false});
  }
#endif
  return devices;
}

}  // namespace

std::vector<const cpu::Kernels*> kernels_under_test() {
  std::vector<const cpu::Kernels*> tables;
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    if (set.usable) tables.push_back(&set.kernels());
  }
#if defined(FLUISTER_EMULATES_VNNI)
  tables.push_back(&cpu::emulated_avx_vnni_kernels());
  tables.push_back(&cpu::emulated_avx512_vnni_kernels());
#endif
  return tables;
}

DeviceOptions plain_gpu(const std::string& name, int threads) {
  return {
      .name = name,
      .threads = threads,
      .settings = {{"products", "plain-16x4"}, {"attention", "plain-16x4"}, {"steps", "plain-128"}, {"speed", "5000"}}};
}

std::string test_name(std::string name) {
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

void PrintTo(const DeviceUnderTest& device, std::ostream* stream) { *stream << device.name; }

INSTANTIATE_TEST_SUITE_P(Ops, EveryDevice, testing::ValuesIn(devices_under_test()), testing::PrintToStringParamName());

testing::AssertionResult passes(const OpCase& one, Device& device) {
  const Deviation deviation = one.check(device);
  return testing::AssertionResult(deviation.acceptable())
         << one.op << ", " << one.name << " is off by " << deviation.error << ", where " << deviation.allowed
         << " is allowed";
}

}  // namespace fluister
