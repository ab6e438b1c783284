#include "backends/gpu/gpu_device.h"

#include "backends/device_names.h"
#include "backends/gpu/cache.h"
#include "backends/gpu/program.h"
#include "backends/gpu/tuner.h"
#include "base/errors.h"
#include "base/sorting.h"

namespace fluister::gpu {
namespace {

// Increase this whenever the quantization or order of weights, keys or values changes. It makes older files of packed
// weights invalid.
constexpr int kLayoutVersion = 2;

class GpuDevice final : public Device {
 public:
  GpuDevice(const DeviceRequest& request, std::unique_ptr<Driver> driver, const Settings& settings, VariantLog& log)
      : context_(std::move(driver), request.kernels, request.threads), info_(context_.driver->info()) {
    info_.threads = request.threads;
    info_.variants = variant_names(context_.driver->abilities());
    context_.largest_matrix = std::min(context_.largest_matrix, settings.largest_matrix.value_or(SIZE_MAX));
    const auto [rejected, failure] = tune(*this, context_, settings, kept_files_of(request.cache_folder, info_), log);
    failure_ = failure;
    const Tuning& tuning = context_.tuning;
    info_.instruction_set =
        fmt::format("products={} attention={} steps={}{}", tuning.products.name, tuning.attention.name,
                    tuning.steps.name, rejected.empty() ? "" : fmt::format(" (failed here: {})", rejected));
  }

  const DeviceInfo& info() const override { return info_; }
  ThreadPool& threads() override { return context_.host.pool; }
  GpuCounts counts() const override { return context_.counts; }

  ValueSizes value_sizes() const override {
    return {.weight = 1, .held_weight = 1.07, .cross = 1, .held_cross = 1.1, .self = 2};
  }

  // The format includes the hardware. All GPUs pack weights in the same way, but each rounds the frozen padding
  // differently, and a faulty GPU would spoil it for the others.
  std::string prepared_format() const override {
    return fmt::format("{}-{}-{}", split_number(info_.name).first, KeptFiles::hash_of(info_.hardware), kLayoutVersion);
  }

  std::optional<std::string> check(const Graph& graph) const override {
    for (const Node& node : graph.nodes) {
      const auto* op = std::get_if<Subsample>(&node.op);
      if (op != nullptr && op->others.empty()) return "subsample with a single convolution";
    }
    return find_unsupported_op(graph, {.head_size = kHeadSize, .has_conformer_ops = true});
  }

  std::unique_ptr<Cache> make_cache(const CacheShape& shape) override {
    return std::make_unique<KeyValueCache>(shape, context_);
  }

  std::unique_ptr<const Cache> view_cache(const CacheShape& shape, std::span<const std::byte> image) override {
    return KeyValueCache::view(shape, context_, image);
  }

  std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph> graphs, PreparedParts& prepared,
                                                    const Cancellation* cancellation) override {
    return std::make_shared<Weights>(graphs, context_, prepared, cancellation);
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) override {
    if (!failure_.empty()) throw Error(ErrorKind::device, failure_);
    return make_program(graph, std::static_pointer_cast<const Weights>(weights), context_);
  }

 private:
  Context context_;
  DeviceInfo info_;
  // Why tuning failed. It is thrown at the first compile(), so that the device counts as faulty instead of absent.
  std::string failure_;
};

}  // namespace

std::unique_ptr<Device> make_gpu_device(const DeviceRequest& request, DriverMaker make_driver) {
  if (request.precision.value_or(Precision::int8) != Precision::int8) {
    fail(ErrorKind::device, "{} computes at int8 only. Leave out the precision, or choose another device.",
         request.name);
  }
  const Settings settings(request.settings);
  VariantLog log(request);
  while (true) {
    try {
      return std::make_unique<GpuDevice>(request, make_driver(request, settings), settings, log);
    } catch (const VariantFailed&) {
      continue;  // Each round rules out one more variant.
    }
  }
}

std::size_t choose_gpu(const DeviceRequest& request, std::span<const Candidate> candidates, DeviceInfo& info) {
  struct Ranked {
    int rank;
    std::size_t index;
  };
  std::vector<Ranked> order;
  for (const Candidate& one : candidates) {
    order.push_back({one.kind == DeviceKind::software_gpu ? 2 : one.shares_memory ? 1 : 0, order.size()});
  }
  sort_stably(order, &Ranked::rank);
  if (request.index >= std::ssize(order)) {
    fail(ErrorKind::device, "There is no {}: the drivers offer {} GPU{}, numbered from 0. See 'fluister devices'.",
         request.name, order.size(), order.size() == 1 ? "" : "s");
  }
  const std::size_t index = order[request.index].index;
  const Candidate& chosen = candidates[index];
  if (chosen.kind == DeviceKind::software_gpu && !request.allows_software) {
    fail(ErrorKind::device, "{} is {}, which only imitates a GPU on the CPU. It is used only when it is named.",
         request.name, chosen.name);
  }
  info = {.name = request.name,
          .hardware = chosen.name,
          .kind = chosen.kind,
          .shares_memory = chosen.shares_memory,
          .has_next = request.index + 1 < std::ssize(order)};
  return index;
}

}  // namespace fluister::gpu
