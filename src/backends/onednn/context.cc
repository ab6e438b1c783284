#include "backends/onednn/context.h"

#include "base/errors.h"

namespace fluister::onednn {
namespace {

DeviceInfo describe_device(const DeviceRequest& request, const EngineTraits& traits) {
  const dnnl::version_t* version = dnnl::version();
  return {.name = request.name,
          .hardware = traits.hardware,
          .instruction_set = traits.features,
          .precision = request.precision.value_or(traits.default_precision),
          .threads = request.threads,
          .library = fmt::format("oneDNN {}.{}.{}", version->major, version->minor, version->patch),
          .driver = traits.driver};
}

}  // namespace

void translate_errors(const std::string& device, const std::function<void()>& action) {
  try {
    action();
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) {
      fail(ErrorKind::out_of_memory, "{} is out of memory. Use a smaller model or another device.", device);
    }
    fail(ErrorKind::device, "{} failed: oneDNN {} (status {}). ONEDNN_VERBOSE=1 shows where.", device, error.what(),
         static_cast<int>(error.status));
  }
}

Context::Context(const DeviceRequest& request)
    : thread(request.threads),
      engine(request.name == "onednn:gpu" ? make_gpu_engine() : make_cpu_engine(request.processor, request.threads)),
      info(describe_device(request, engine->traits())),
      host(request.kernels, info.precision, info.threads, nullptr,
           [this](int threads, const std::function<void(int)>& work) { thread.run_on_team(threads, work); }),
      primitives(*engine),
      products(primitives, host),
      attender(primitives) {
  call_library([&] {
    try {
      primitives.convolution({input_type(info.precision), 16, 128, 128});
    } catch (const dnnl::error& error) {
      if (error.status != dnnl_unimplemented) throw;
      fail(ErrorKind::device, "{} has no {} on {}. Choose another precision.", info.library,
           precision_name(info.precision), info.hardware);
    }
  });
}

void Context::call_library(const std::function<void()>& action) {
  thread.run([&] { translate_errors(info.name, action); });
}

}  // namespace fluister::onednn
