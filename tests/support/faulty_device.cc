#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <string>
#include <thread>
#include <utility>

#include "backends/cpu/cpu_device.h"
#include "backends/device_module.h"
#include "base/errors.h"
#include "base/system.h"
#include "support/wrapped_device.h"

#if defined(_MSC_VER)
#include <intrin.h>
#endif

// A replacement for oneDNN's module. Its onednn:gpu is the cpu device, with the fault that the variable FAULT names. In
// a device benchmark, the graphs that FAST names take no time, and the others take much longer than on cpu.
namespace fluister {
namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

// On Windows, raising the signal would only exit.
void crash() {
#if defined(_MSC_VER)
  __ud2();
#else
  kOnWindows ? __builtin_trap() : static_cast<void>(std::raise(SIGSEGV));
#endif
}

struct Health {
  std::string fault = setting("FAULT", "");
  // The number of runs before the fault "vanish" or "nan" begins. The default is more than a device benchmark needs,
  // and fewer than `fluister verify` does.
  int runs_left = std::stoi(setting("RUNS", "50"));
};

// The model of a device benchmark has only one encoder layer.
bool is_for_timing(std::span<const Graph> graphs) { return graphs.size() > 1 && graphs.front().nodes.size() < 20; }

struct FaultyWeights : DeviceWeights {
  std::shared_ptr<const DeviceWeights> real;
  bool for_timing = false;
};

class TimedProgram final : public Program {
 public:
  explicit TimedProgram(const Graph& graph) {
    const bool encodes = std::holds_alternative<LayerNorm>(graph.nodes.back().op);
    fast_ = setting("FAST", "encode decode").find(encodes ? "encode" : "decode") != std::string::npos;
    microseconds_ = encodes ? 2'000'000 : 60'000;
  }

  void run(const Run&) override {
    if (!fast_) std::this_thread::sleep_for(std::chrono::microseconds(microseconds_));
  }
  std::vector<std::string> kernels() const override { return {}; }

 private:
  bool fast_;
  int microseconds_;
};

class FaultyProgram final : public Program {
 public:
  FaultyProgram(std::unique_ptr<Program> real, const Graph& graph, Health& health)
      : real_(std::move(real)),
        ends_in_convolution_(std::holds_alternative<Conv1d>(graph.nodes.back().op)),
        health_(health) {}

  void run(const Run& run) override {
    const std::string& fault = health_.fault;
    const bool worn_out = health_.runs_left-- <= 0;
    if (fault == "crash") crash();
#if defined(SIGKILL)
    if (fault == "killed") std::raise(SIGKILL);
#endif
    while (fault == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
    if (fault == "vanish" && worn_out) fail(ErrorKind::device, "The device was lost.");
    real_->run(run);
    if (run.output.empty()) return;
    // The self-check has no convolution.
    if (fault == "wrong" || (fault == "subtle" && ends_in_convolution_))
      std::reverse(run.output.begin(), run.output.end());
    if (fault == "nan" && worn_out) run.output.back() = std::numeric_limits<float>::quiet_NaN();
  }
  std::vector<std::string> kernels() const override { return real_->kernels(); }

 private:
  std::unique_ptr<Program> real_;
  bool ends_in_convolution_;
  Health& health_;
};

class FaultyDevice final : public WrappedDevice {
 public:
  explicit FaultyDevice(const DeviceRequest& request)
      : WrappedDevice(make_cpu_device(request.kernels, Precision::int8, request.threads)) {
    info_.name = request.name;
    if (health_.fault == "crash at start") crash();
    while (health_.fault == "hang at start") std::this_thread::sleep_for(std::chrono::hours(1));
  }

  std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph> graphs, PreparedParts& prepared,
                                                    const Cancellation* cancellation) override {
    auto weights = std::make_shared<FaultyWeights>();
    weights->for_timing = is_for_timing(graphs);
    if (weights->for_timing) return weights;
    if (health_.fault == "memory" && graphs.size() > 1) throw std::bad_alloc();
    weights->real = WrappedDevice::load_weights(graphs, prepared, cancellation);
    return weights;
  }

  std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) override {
    const auto& own = static_cast<const FaultyWeights&>(*weights);
    if (own.for_timing) return std::make_unique<TimedProgram>(graph);
    return std::make_unique<FaultyProgram>(WrappedDevice::compile(graph, own.real), graph, health_);
  }

 private:
  Health health_;
};

std::unique_ptr<Device> make_faulty_device(const DeviceRequest& request) {
  if (request.name != "onednn:gpu") fail(ErrorKind::device, "This module has no {}.", request.name);
  return std::make_unique<FaultyDevice>(request);
}

}  // namespace
}  // namespace fluister

const fluister::DeviceModule fluister_device_module = {FLUISTER_VERSION, fluister::make_faulty_device};
