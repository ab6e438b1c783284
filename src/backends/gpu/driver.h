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

// The interface to Vulkan or OpenCL. The two differ only in how they manage memory and run a list of kernels.
namespace fluister::gpu {

// Identifies a kernel's source code in kernels/. CMakeLists.txt says which files make up each one.
enum class Code {
  rows,
  tiles_plain,
  tiles_dot,
  tiles_half,
  matrices,
  byte_matrices,
  columns_plain,
  columns_dot,
  narrow_plain,
  narrow_dot,
  floats,
  attention_plain,
  attention_half,
  attention_dot,
  attention_matrices,
  cross_attention,
  join_parts,
  self_attention,
  subsample,
  gated_convolution,
  relative_attention,
  store,
  scores,
  unpack_weights,
  given_sums,
  // A matmul by the driver's own library: [rows][depth] floats times unpacked weights. One workgroup stands for 64
  // rows. It has the same buffers and parameters as the other matmul kernels.
  library_product,
};

struct Kernel {
  Code code;
  int threads = 64;
  int own_rows = 1;
  bool packs = false;   // Whether it writes its results as packed int8 instead of float32.
  int columns = BLOCK;  // Those of a workgroup of a narrow matmul, or the head size of relative attention.

  auto operator<=>(const Kernel&) const = default;
};

// How the host accesses a buffer. A discrete GPU keeps buffers with `none` or `rarely` in its own memory.
enum class Access { none, rarely, writes, reads };

class Buffer {
 public:
  virtual ~Buffer() = default;
  // The callbacks get the buffer's own memory if the host can map it, and otherwise a staging copy. These functions are
  // never called during a run.
  virtual void write(std::size_t bytes, const std::function<void(std::byte*)>& fill) = 0;
  virtual void read(std::size_t bytes, const std::function<void(const std::byte*)>& take) const = 0;
};

// One dispatch of a kernel. It sees the results of all earlier launches.
struct Launch {
  static constexpr int kMaxBuffers = 8;

  Kernel kernel;
  std::array<const Buffer*, kMaxBuffers> buffers{};  // One for each of the kernel's bindings, and then nulls.
  bool starts_submission = false;

  // The remaining fields can change between runs without Vulkan having to record its commands again.
  std::array<int, 3> groups{};  // The number of workgroups, which may be zero.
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
  int matrix_subgroup_size = 0;  // 0 if there are no cooperative matrices.
  bool byte_matrices = false;    // Whether there are cooperative matrices of int8 too.
  bool library = false;
};

class Driver {
 public:
  virtual ~Driver() = default;

  // The driver fills in only the fields that describe the hardware.
  virtual const DeviceInfo& info() const = 0;
  virtual const Abilities& abilities() const = 0;

  // The driver must outlive the buffer.
  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes, Access access) = 0;
  virtual std::uint64_t memory_in_use() const = 0;

  // Runs the launches and blocks until all are done. Checks for cancellation between submissions.
  virtual void run(std::span<const Launch> launches, const Cancellation* cancellation) = 0;
  // How often a run's commands had to be recorded.
  virtual std::int64_t recordings() const { return 0; }
};

}  // namespace fluister::gpu
