#include "backends/onnx/onnx_device.h"

#include "backends/onnx/program.h"
#include "backends/onnx/session.h"
#include "base/errors.h"

namespace fluister {
namespace {

// The input, the weights, the bias and the result are each rounded to float16.
constexpr double kHalfResultError = 0x1p-10;
// NPUs compute GELU with a lookup table. Qualcomm's has an error of up to 0.005.
constexpr double kNpuResultError = 0.005;

class OnnxDevice final : public Device {
 public:
  OnnxDevice(const DeviceRequest& request, const onnx::Installation& installation)
      : engine_(request, installation), threads_(request.threads) {}

  const DeviceInfo& info() const override { return engine_.info(); }
  ThreadPool& threads() override { return threads_; }

  double result_error() const override {
    if (info().precision == Precision::float32) return 0;
    const onnx::Provider& provider = *onnx::find_provider(info().name);
    if (provider.hardware == onnx::Hardware::npu) return kNpuResultError;
    // Direct3D truncates to float16 where other APIs round, which doubles the error.
    return provider.is_directml ? 2 * kHalfResultError : kHalfResultError;
  }

  // ONNX Runtime lets DirectML accumulate in float16 for every op with float16 operands.
  bool may_accumulate_float16() const override {
    return info().precision != Precision::float32 && onnx::find_provider(info().name)->is_directml;
  }

  ValueSizes value_sizes() const override {
    const double size = info().precision == Precision::float32 ? 4 : 2;
    return {.weight = size, .held_weight = size, .cross = size, .held_cross = size, .self = size};
  }

  std::optional<std::string> check(const Graph& graph) const override {
    return find_unsupported_op(graph, {.head_size = onnx::kHeadSize});
  }

  std::unique_ptr<Cache> make_cache(const CacheShape& shape) override {
    return std::make_unique<onnx::KeyValueCache>(shape);
  }

  // Each session reads its own weights, so the weights of graphs that never run on this device are never read.
  std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph>, PreparedParts&,
                                                    const Cancellation*) override {
    return nullptr;
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights>) override {
    return onnx::make_program(graph, engine_);
  }

 private:
  onnx::Engine engine_;
  ThreadPool threads_;
};

}  // namespace

std::unique_ptr<Device> make_onnx_device(const DeviceRequest& request, const onnx::Installation& installation) {
  if (request.precision == Precision::bfloat16) {
    fail(ErrorKind::device, "{} computes at float16, float32 or int8. Choose one of those.", request.name);
  }
  return std::make_unique<OnnxDevice>(request, installation);
}

}  // namespace fluister
