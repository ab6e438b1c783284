#include "backends/onednn/context.h"

#include "base/errors.h"

namespace fluister::onednn {
namespace {

// oneDNN accepts nearly any precision, but may fall back to reference kernels that are very slow and may accumulate in
// 16 bits.
bool has_real_kernels(Engine& engine, Precision precision) {
  try {
    const ConvolutionShape shape = {input_type(precision), 64, 384, 384};
    return std::string(Primitives(engine).convolution(shape).name()).find("ref") == std::string::npos;
  } catch (const dnnl::error& error) {
    if (error.status != dnnl_unimplemented) throw;
    return false;
  }
}

DeviceInfo describe_device(const DeviceRequest& request, Engine& engine) {
  const dnnl::version_t* version = dnnl::version();
  const EngineTraits& traits = engine.traits();
  DeviceInfo info = {.name = request.name,
                     .hardware = traits.hardware,
                     .instruction_set = traits.features,
                     .precision = request.precision.value_or(traits.preferred_precision),
                     .threads = request.threads,
                     .library = fmt::format("oneDNN {}.{}.{}", version->major, version->minor, version->patch),
                     .driver = traits.driver,
                     .kind = request.name == "onednn:gpu" ? DeviceKind::gpu : DeviceKind::cpu,
                     .shares_memory = traits.shares_memory,
                     .memory = traits.memory};
  if (info.precision == Precision::float32 || has_real_kernels(engine, info.precision)) return info;
  if (request.precision) {
    fail(ErrorKind::device, "{} has no {} kernels for {}. Choose another precision.", info.library,
         precision_name(info.precision), info.hardware);
  }
  info.precision = Precision::float32;
  return info;
}

}  // namespace

Context::Context(const DeviceRequest& request)
    : thread(request.threads),
      engine(request.name == "onednn:gpu" ? make_gpu_engine() : make_cpu_engine(request.processor, request.threads)),
      info(describe_device(request, *engine)),
      host(request.kernels, info.precision, info.threads, nullptr,
           [this](int threads, const std::function<void(int)>& work) { thread.run_on_team(threads, work); }),
      primitives(*engine),
      products(primitives, host),
      attender(primitives) {}

void Context::call_library(const std::function<void()>& action) {
  thread.run([&] { translate_errors(info.name, action); });
}

}  // namespace fluister::onednn
