#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "backends/gpu/kernels/interface.h"
#include "fluister/cancellation.h"
#include "fluister/device_options.h"

// All that differs between Vulkan and OpenCL: memory, and running a list of kernels.
namespace fluister::gpu {

// The code in kernels/. CMakeLists.txt says which files each is made of.
enum class Code {
  rows,
  tiles_plain,
  tiles_dot,
  tiles_half,
  matrices,
  columns_plain,
  columns_dot,
  attention_plain,
  attention_dot,
  cross_attention,
  self_attention,
  store,
  scores,
  unpack_weights,
  given_sums,
  // The driver's own: [rows][depth] floats times unpacked weights, for 64 rows a workgroup. Its buffers and parameters
  // are a product's.
  library_product,
};

struct Kernel {
  Code code;
  int threads = 64;
  int own_rows = 1;
  bool packs = false;  // Its results.

  auto operator<=>(const Kernel&) const = default;
};

// How the host uses a buffer. A GPU with memory of its own keeps the first two there.
enum class Access { none, rarely, writes, reads };

class Buffer {
 public:
  virtual ~Buffer() = default;
  // The functions get the buffer's own memory wherever the host can reach it. No run is ever under way.
  virtual void write(std::size_t bytes, const std::function<void(std::byte*)>& fill) = 0;
  virtual void read(std::size_t bytes, const std::function<void(const std::byte*)>& take) const = 0;
};

// A dispatch. It sees the results of all before it.
struct Launch {
  static constexpr int kMaxBuffers = 8;

  Kernel kernel;
  std::array<const Buffer*, kMaxBuffers> buffers{};  // One for each of the kernel's bindings, and then nulls.
  bool starts_submission = false;

  // What follows may change from run to run at no cost.
  std::array<int, 3> groups{};  // May be none.
  std::array<std::int32_t, 16> parameters{};
  std::size_t parameter_bytes = 0;
};

struct Abilities {
  int most_threads = 0;  // In a workgroup.
  std::size_t shared_bytes = 0;
  std::size_t largest_buffer = 0;
  bool dot = false;  // Packed integer dot products.
  bool fast_dot = false;
  bool half = false;
  int matrix_threads = 0;  // Four subgroups, if there are cooperative matrices.
  bool library = false;
};

class Driver {
 public:
  virtual ~Driver() = default;

  // Fills in what it knows of the hardware.
  virtual const DeviceInfo& info() const = 0;
  virtual const Abilities& abilities() const = 0;

  // It must outlive the result.
  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes, Access access) = 0;
  virtual std::uint64_t memory_in_use() const = 0;

  // Blocks until all are done. It notices a cancellation between submissions.
  virtual void run(std::span<const Launch> launches, const Cancellation* cancellation) = 0;
  // How often a run's commands had to be recorded.
  virtual std::int64_t recordings() const { return 0; }
};

}  // namespace fluister::gpu
