#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/errors.h"
#include "base/thread_pool.h"
#include "fluister/device_options.h"
#include "fluister/timings.h"
#include "graph/graph.h"
#include "graph/prepared_parts.h"
#include "graph/run.h"

namespace fluister {

// The weights of a set of graphs, packed in the form that one device needs.
class DeviceWeights {
 public:
  virtual ~DeviceWeights() = default;
};

// The arguments of Program::prepare(), for a device that must compile or calibrate a graph before it can run it.
struct Preparation {
  // Returns typical inputs for calibration, each with the graph's full number of rows. Set only for an encoder.
  std::function<std::vector<std::vector<float>>()> examples;
  std::function<void(std::string_view)> on_note;
  const Cancellation* cancellation = nullptr;

  void tell(std::string_view note) const {
    if (on_note) on_note(note);
  }
};

class Program {
 public:
  virtual ~Program() = default;

  // Does the slow work of a first run now, such as compiling, and saves the result on disk for later starts.
  virtual void prepare(const Preparation&) {}

  // Runs the graph and blocks until the output is written. An implementation starts with count_live_rows(), which also
  // validates `run`.
  //
  // A cancellation takes effect within about 50 ms. If a vendor's library runs the whole graph, it takes effect between
  // the graph's parts. The program stays usable afterwards.
  virtual void run(const Run& run) = 0;

  // For each node, a human-readable description of the kernel that computes it.
  virtual std::vector<std::string> kernels() const = 0;
};

// What a device's kernels can do, in the respects in which devices differ.
struct OpSupport {
  int head_size;  // The only one that its attention kernels and KV caches have.
  bool has_merge_rows = false;
  bool has_conformer_ops = false;
  bool has_host_ops = false;
};

// Implements Device::check() for a device with that support.
std::optional<std::string> find_unsupported_op(const Graph& graph, const OpSupport& support);

// The body of a visitor's case for an op that the device's check() rejects. No loaded graph reaches it.
[[noreturn]] void refuse(const Op& op);

// How many bytes a device uses for each weight or cached value. They are used to estimate memory and bandwidth.
struct ValueSizes {
  double weight;       // A weight, as a run reads it.
  double held_weight;  // A weight in memory, including all its copies.
  double cross;        // A key or value of cross-attention, as a run reads it.
  double held_cross;
  double self;
};

// The sizes on the cpu device. Its int8 KV cache takes a tenth more for scales and for padding to whole blocks.
constexpr ValueSizes usual_value_sizes(Precision precision) {
  return precision == Precision::int8 ? ValueSizes{1, 1, 1, 1.1, 2} : ValueSizes{4, 4, 4, 4, 4};
}

// A device compiles graphs into programs, and owns the memory layout and the precision of everything that they use.
//
// Only one thread at a time may use a device and the objects that it made. A device must outlive its programs and
// caches.
class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  // The device's host threads. Callers run their own work between runs on this pool too, so that a second pool does not
  // compete for the cores.
  virtual ThreadPool& threads() = 0;

  virtual ValueSizes value_sizes() const { return usual_value_sizes(info().precision); }

  // The relative error of each op's result, if the device stores results in 16 bits. Zero if it rounds only the
  // operands of matmuls.
  virtual double result_error() const { return 0; }
  // Whether the device's matmuls may accumulate in float16.
  virtual bool may_accumulate_float16() const { return false; }

  // Names the first op of `graph`, or form of an op, that this device lacks: for example "merge_rows" or "attention
  // with a head size of 128". Returns nothing if the device can run the graph.
  virtual std::optional<std::string> check(const Graph& graph) const = 0;

  // The GPU work that this device has done since it was created.
  virtual GpuCounts counts() const { return {}; }

  virtual std::optional<Ceilings> measure_ceilings() { return std::nullopt; }

  // Names the layout of this device's packed weights and cache images. Devices with the same format can share those.
  // Empty if they are not worth saving. It ends with a hyphen and the version of the layout.
  virtual std::string prepared_format() const { return {}; }

  virtual std::unique_ptr<Cache> make_cache(const CacheShape& shape) = 0;

  // Returns a read-only cache over the image() of an earlier cache, or null if the image does not fit `shape`. The
  // image must outlive the result.
  virtual std::unique_ptr<const Cache> view_cache(const CacheShape&, std::span<const std::byte>) { return nullptr; }

  // Reads, converts and packs every tensor of `graphs`, each only once. Throws if a graph fails check().
  //
  // Parts that `prepared` already has from an earlier load of the same graphs are used in place, and must outlive the
  // result. Missing parts are added to `prepared`, and are valid as long as the result lives.
  std::shared_ptr<const DeviceWeights> load(std::span<const Graph> graphs, PreparedParts& prepared,
                                            const Cancellation* cancellation);

  // Plans the graph's memory and returns a program that runs it. `weights` must come from a call of load() on this
  // device that included `graph`.
  virtual std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) = 0;

  // A shortcut for a graph that shares no weights with another graph.
  std::unique_ptr<Program> load_and_compile(const Graph& graph) {
    PreparedParts unused;
    return compile(graph, load({&graph, 1}, unused, nullptr));
  }

 protected:
  // Does the work of load(), once every graph has passed check().
  virtual std::shared_ptr<const DeviceWeights> load_weights(std::span<const Graph> graphs, PreparedParts& prepared,
                                                            const Cancellation* cancellation) = 0;
};

// Whether the device's check() accepts a graph with the op MergeRows. Such a device also accepts thinned caches.
bool has_merge_rows(const Device& device);

// Whether it accepts the ops of a Conformer. A device has all of those or none.
bool has_conformer_ops(const Device& device);

// Whether it accepts the ops of the VAD and speaker networks. A device has all of those or none.
bool has_host_ops(const Device& device);

}  // namespace fluister
