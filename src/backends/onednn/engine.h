#pragma once

#include <cstddef>
#include <dnnl.hpp>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/memory.h"
#include "fluister/device_options.h"

namespace fluister::onednn {

// Device memory. An address in it may be offset and passed to a primitive, but the host may access it only through a
// Mapped.
using DeviceMemory = std::shared_ptr<std::byte>;

struct EngineTraits {
  std::string hardware;
  std::string driver;
  std::string features;
  Precision preferred_precision;
  // A primitive is made for a fixed number of rows, so row counts are rounded up to this many sizes for each power of
  // two. More sizes waste less work but take longer to compile.
  int sizes_per_octave;
  // Attention processes `attention_rows` rows at a time, and as many heads as keep the number of scores within
  // `attention_scores`.
  int attention_rows;
  int attention_scores;
  // Whether cross-attention keys are stored transposed, which is faster on the CPU. A GPU needs addresses that are
  // aligned to 64 bytes, and the GPU transposes of oneDNN 2.6 ignore strides.
  bool transposes_keys;
  // As in DeviceInfo.
  bool shares_memory = true;
  std::uint64_t memory = 0;
};

// A oneDNN engine and its stream, on which primitives run in order. The CPU and GPU engines differ only in their
// memory.
class Engine {
 public:
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  const dnnl::engine& handle() const { return engine_; }
  dnnl::stream& stream() { return stream_; }
  // Waits for all primitives so far. Throws if one of them, or a copy to the device, failed.
  void wait();
  const EngineTraits& traits() const { return traits_; }

  // The memory is uninitialized, and must not outlive the engine.
  virtual DeviceMemory allocate(std::size_t bytes, Pages pages) = 0;
  // Returns read-only device memory with these bytes. It may point to `bytes` itself, which must outlive it.
  virtual DeviceMemory borrow(std::span<const std::byte> bytes) = 0;
  virtual dnnl::memory view(const dnnl::memory::desc& layout, const void* address) = 0;

  DeviceMemory copy_of(std::span<const std::byte> bytes);
  void upload(std::span<const std::byte> bytes, void* to);
  void download(const void* from, std::span<std::byte> bytes);
  void clear(void* address, std::size_t bytes);

  // rounded_rows() is the number of rows that a primitive for `rows` computes. spare_rows() is an upper bound on the
  // extra rows, for any number of rows up to `capacity`.
  int rounded_rows(int rows) const;
  int spare_rows(int capacity) const;

 protected:
  Engine(dnnl::engine engine, EngineTraits traits);

 private:
  friend class Mapped;

  dnnl_status_t unmapping_ = dnnl_success;  // The first failure of ~Mapped(), which cannot throw. wait() reports it.
  dnnl::engine engine_;
  dnnl::stream stream_;
  EngineTraits traits_;
};

std::unique_ptr<Engine> make_cpu_engine(const std::string& processor, int threads);

// Throws an error that says what is missing and how to install it.
std::unique_ptr<Engine> make_gpu_engine();

// Calls `action`, and turns oneDNN's exceptions into an Error that names the device.
void translate_errors(const std::string& device, const std::function<void()>& action);

// Lets the host read and write device memory, once all primitives so far have run.
class Mapped {
 public:
  Mapped(Engine& engine, const void* address, std::size_t bytes);
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped();

  template <typename Element>
  Element* as() const {
    return static_cast<Element*>(host_);
  }

 private:
  Engine& engine_;
  dnnl::memory memory_;
  dnnl_memory_t handle_;  // Saved in advance, because asking for it may throw.
  void* host_;
};

// Working memory that grows on demand. Its contents are lost when it grows.
class DeviceScratch {
 public:
  explicit DeviceScratch(Engine& engine) : engine_(engine) {}

  template <typename Element>
  Element* reserve(std::size_t count) {
    if (count * sizeof(Element) > bytes_) {
      memory_ = engine_.allocate(count * sizeof(Element), Pages::large);
      bytes_ = count * sizeof(Element);
    }
    return reinterpret_cast<Element*>(memory_.get());
  }

 private:
  Engine& engine_;
  DeviceMemory memory_;
  std::size_t bytes_ = 0;
};

inline float* floats_of(const DeviceMemory& memory) { return reinterpret_cast<float*>(memory.get()); }

}  // namespace fluister::onednn
