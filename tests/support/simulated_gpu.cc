#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>

#include "backends/cpu/cpu_device.h"
#include "backends/cpu/instruction_sets.h"
#include "backends/device_module.h"
#include "base/errors.h"
#include "support/wrapped_device.h"

// A replacement for oneDNN's module. Its onednn:gpu computes on one core with the fastest kernels, and then waits to
// match the speeds in ENCODE_SPEED and DECODE_SPEED, in GMAC/s. If LOST_AT is set, the device is lost at that run of a
// whole model's encoder. MEMORY is the size of its memory in bytes.
namespace fluister {
namespace {

constexpr int kSlots = 1500;

double setting(const char* name, double otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stod(value) : otherwise;
}

double multiply_adds(const Graph& graph, const Run& run) {
  std::vector<int> rows;
  count_live_rows(graph, run, rows);
  double sum = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const auto& [op, shape] = graph.nodes[index];
    const double results = static_cast<double>(rows[index]) * shape.width;
    if (const auto* linear = std::get_if<Linear>(&op)) sum += results * linear->weight->columns();
    if (const auto* convolution = std::get_if<Conv1d>(&op)) sum += results * convolution->weight->columns();
    const auto* attention = std::get_if<Attention>(&op);
    if (attention != nullptr && attention->padding_layer) sum += results * 2 * kSlots;
  }
  return sum;
}

class PacedProgram final : public Program {
 public:
  PacedProgram(Graph graph, std::unique_ptr<Program> real, int& windows_left)
      : graph_(std::move(graph)), real_(std::move(real)), windows_left_(windows_left) {}

  void run(const Run& run) override {
    const auto start = std::chrono::steady_clock::now();
    const bool encodes = std::holds_alternative<LayerNorm>(graph_.nodes.back().op);
    // The model of a device benchmark has only one encoder layer.
    if (encodes && graph_.nodes.size() > 20) --windows_left_;
    if (windows_left_ <= 0) fail(ErrorKind::device, "The device was lost.");
    real_->run(run);
    // The projection is a large matmul too, so it runs at the encoder's speed.
    const double speed = 1e9 * setting(run.tokens.empty() ? "ENCODE_SPEED" : "DECODE_SPEED", 1e9);
    std::this_thread::sleep_until(start + std::chrono::duration<double>(multiply_adds(graph_, run) / speed));
  }

  std::vector<std::string> kernels() const override { return real_->kernels(); }

 private:
  Graph graph_;
  std::unique_ptr<Program> real_;
  int& windows_left_;
};

class SimulatedGpu final : public WrappedDevice {
 public:
  explicit SimulatedGpu(const DeviceRequest& request)
      : WrappedDevice(make_cpu_device(cpu::choose_kernels(""), Precision::int8, 1)) {
    info_.name = request.name;
    info_.kind = DeviceKind::gpu;
    info_.memory = static_cast<std::uint64_t>(setting("MEMORY", 0));
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) override {
    return std::make_unique<PacedProgram>(graph, WrappedDevice::compile(graph, std::move(weights)), windows_left_);
  }

 private:
  int windows_left_ = static_cast<int>(setting("LOST_AT", 1e9));
};

std::unique_ptr<Device> make_simulated_gpu(const DeviceRequest& request) {
  if (request.name != "onednn:gpu") fail(ErrorKind::device, "This module has no {}.", request.name);
  return std::make_unique<SimulatedGpu>(request);
}

}  // namespace
}  // namespace fluister

const fluister::DeviceModule fluister_device_module = {FLUISTER_VERSION, fluister::make_simulated_gpu};
