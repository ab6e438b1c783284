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

// An address in it may be moved by an offset and given to a primitive, but the host reads it through a Mapped only.
using DeviceMemory = std::shared_ptr<std::byte>;

struct EngineTraits {
  std::string hardware;
  std::string driver;
  std::string features;
  Precision preferred_precision;
  // A primitive is made for one number of rows, so those are rounded up. More sizes waste less, and compile longer.
  int sizes_per_octave;
  // Attention takes so many rows at a time, and as many heads as keep its scores within so many values.
  int attention_rows;
  int attention_scores;
  // Faster on the CPU. A GPU needs addresses aligned to 64 bytes, and version 2.6's transposes there ignore strides.
  bool transposes_keys;
  // As in DeviceInfo.
  bool shares_memory = true;
  std::uint64_t memory = 0;
};

// Where primitives run, one after the other. The CPU and a GPU differ in nothing but their memory.
class Engine {
 public:
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  const dnnl::engine& handle() const { return engine_; }
  dnnl::stream& stream() { return stream_; }
  // For all primitives so far. Throws if one of them failed, or a copy to the device.
  void wait();
  const EngineTraits& traits() const { return traits_; }

  // Uninitialized. It must not outlive the engine.
  virtual DeviceMemory allocate(std::size_t bytes, Pages pages) = 0;
  // Read-only. `bytes` must outlive the result, which may be those very bytes.
  virtual DeviceMemory borrow(std::span<const std::byte> bytes) = 0;
  virtual dnnl::memory view(const dnnl::memory::desc& layout, const void* address) = 0;

  DeviceMemory copy_of(std::span<const std::byte> bytes);
  void upload(std::span<const std::byte> bytes, void* to);
  void download(const void* from, std::span<std::byte> bytes);
  void clear(void* address, std::size_t bytes);

  // The rows that a primitive for `rows` computes, and a bound on how many more that is for `capacity` or fewer.
  int rounded_rows(int rows) const;
  int spare_rows(int capacity) const;

 protected:
  Engine(dnnl::engine engine, EngineTraits traits);

 private:
  friend class Mapped;

  dnnl_status_t unmapping_ = dnnl_success;  // The first failure, which a destructor could not throw.
  dnnl::engine engine_;
  dnnl::stream stream_;
  EngineTraits traits_;
};

std::unique_ptr<Engine> make_cpu_engine(const std::string& processor, int threads);

// Its errors say what is missing and how to get it.
std::unique_ptr<Engine> make_gpu_engine();

// Gives oneDNN's errors our type, and the name of the device.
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
  dnnl_memory_t handle_;  // Asking for it may throw.
  void* host_;
};

// Working memory that grows to the largest need, and then loses its contents.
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
