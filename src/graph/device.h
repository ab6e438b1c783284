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

// The tensors of some graphs, as one device wants them.
class DeviceWeights {
 public:
  virtual ~DeviceWeights() = default;
};

// For a device that must compile or calibrate a model's graph.
struct Preparation {
  // Inputs like those that it will get, each with all rows. Only an encoder has them.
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

  // Does now what would make the first run slow, and keeps the result for later starts.
  virtual void prepare(const Preparation&) {}

  // Blocks until the output is there. It notices a cancellation within about 50 ms, or where another maker's library
  // has the whole graph, between its parts. The program stays usable.
  // It starts with count_live_rows(), which also checks `run`.
  virtual void run(const Run& run) = 0;

  // For each node, the code that computes it, in words for people.
  virtual std::vector<std::string> kernels() const = 0;
};

// What a device's kernels can do, in the respects in which devices differ.
struct OpSupport {
  int head_size;  // The only one that its attention kernels and KV caches have.
  bool has_merge_rows = false;
};

// Implements Device::check() for a device with that support.
std::optional<std::string> find_unsupported_op(const Graph& graph, const OpSupport& support);

// The body of a visitor's case for an op that the device's check() rejects. No loaded graph reaches it.
[[noreturn]] void refuse(const Op& op);

// Bytes for each value.
struct ValueSizes {
  double weight;       // As a run reads it.
  double held_weight;  // With all its copies.
  double cross;        // A key or value in such a cache.
  double held_cross;
  double self;
};

// Those of the cpu device. Bytes in its cache come with scales, and in whole blocks.
constexpr ValueSizes usual_value_sizes(Precision precision) {
  return precision == Precision::int8 ? ValueSizes{1, 1, 1, 1.1, 2} : ValueSizes{4, 4, 4, 4, 4};
}

// A device and all that it makes are used by one thread at a time. It must outlive its programs and caches.
class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  // The host's work between runs goes here too, so that no second pool competes for the cores.
  virtual ThreadPool& threads() = 0;

  virtual ValueSizes value_sizes() const { return usual_value_sizes(info().precision); }

  // The relative error of each op's result, if those have 16 bits too and not only the factors of products. Or zero.
  virtual double result_error() const { return 0; }
  // Whether even the running sums of its products may have 16 bits.
  virtual bool may_accumulate_float16() const { return false; }

  // Names the first op of `graph`, or form of an op, that this device lacks: for example "merge_rows" or "attention
  // with a head size of 128". Returns nothing if the device can run the graph.
  virtual std::optional<std::string> check(const Graph& graph) const = 0;

  // Since it was made.
  virtual GpuCounts counts() const { return {}; }

  virtual std::optional<Ceilings> measure_ceilings() { return std::nullopt; }

  // Devices share prepared parts and cache images if this is the same. Empty if they are not worth keeping.
  virtual std::string prepared_format() const { return {}; }

  virtual std::unique_ptr<Cache> make_cache(const CacheShape& shape) = 0;

  // A cache that reads an earlier one's image(), which must outlive it. Null if that does not fit `shape`.
  virtual std::unique_ptr<const Cache> view_cache(const CacheShape&, std::span<const std::byte>) { return nullptr; }

  // Reads, converts and packs every tensor of `graphs`, once. What `prepared` has from an earlier load of the same
  // graphs is used in place, and must outlive the result. What it lacks is added, and lasts as long as the result.
  std::shared_ptr<const DeviceWeights> load(std::span<const Graph> graphs, PreparedParts& prepared,
                                            const Cancellation* cancellation);

  // Plans memory. `graph` is one of those that this device made `weights` from.
  virtual std::unique_ptr<Program> compile(const Graph& graph, std::shared_ptr<const DeviceWeights> weights) = 0;

  // For a graph that shares no weights with another.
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

}  // namespace fluister
