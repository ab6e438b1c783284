#include <fmt/core.h>

#include "backends/device_module.h"
#include "backends/onednn/program.h"

namespace fluister::onednn {
namespace {

// Increase this whenever the rotation, quantization or order of weights, keys or values changes. It makes older files
// of packed weights invalid.
constexpr int kLayoutVersion = 2;

class OneDnnDevice final : public Device {
 public:
  explicit OneDnnDevice(const DeviceRequest& request) : context_(request) {}

  const DeviceInfo& info() const override { return context_.info; }
  ThreadPool& threads() override { return context_.host.pool; }

  ValueSizes value_sizes() const override {
    const Precision precision = info().precision;
    // int8 weights and cross-attention keys are held twice: plain and reordered.
    const double weight = precision == Precision::float32 ? 4 : 2;
    return {.weight = precision == Precision::int8 ? 1 : weight,
            .held_weight = weight,
            .cross = 4,
            .held_cross = 6,
            .self = 4};
  }

  std::string prepared_format() const override {
    if (info().precision != Precision::int8) return "";
    return fmt::format("onednn-{}-{}", context_.engine->traits().transposes_keys ? "cpu" : "gpu", kLayoutVersion);
  }

  std::optional<std::string> check(const Graph& graph) const override {
    return find_unsupported_op(graph, {.head_size = kHeadSize});
  }

  std::unique_ptr<Cache> make_cache(const CacheShape& shape) override {
    return in_library([&] { return std::make_unique<KeyValueCache>(shape, context_.primitives); });
  }

  std::unique_ptr<const Cache> view_cache(const CacheShape& shape, std::span<const std::byte> image) override {
    if (prepared_format().empty()) return nullptr;
    return in_library([&] { return KeyValueCache::view(shape, context_.primitives, image); });
  }

  std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph> graphs, PreparedParts& prepared,
                                                    const Cancellation* cancellation) override {
    return in_library(
        [&] { return std::make_shared<Weights>(graphs, context_.primitives, context_.host, prepared, cancellation); });
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) override {
    return in_library([&] { return make_program(graph, std::static_pointer_cast<const Weights>(weights), context_); });
  }

 private:
  template <typename Make>
  std::invoke_result_t<Make> in_library(const Make& make) {
    std::invoke_result_t<Make> result;
    context_.call_library([&] { result = make(); });
    return result;
  }

  Context context_;
};

std::unique_ptr<Device> make_device(const DeviceRequest& request) {
  std::unique_ptr<Device> device;
  translate_errors(request.name, [&] { device = std::make_unique<OneDnnDevice>(request); });
  return device;
}

}  // namespace
}  // namespace fluister::onednn

const fluister::DeviceModule fluister_device_module = {FLUISTER_VERSION, fluister::onednn::make_device};
