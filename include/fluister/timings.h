#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fluister {

// Counts the work that was sent to a vulkan or opencl device.
struct GpuCounts {
  std::int64_t dispatches = 0;
  std::int64_t submissions = 0;
  std::int64_t recordings = 0;       // Graph runs that could not reuse the recorded commands of an earlier run.
  std::int64_t exchanged_bytes = 0;  // Bytes of inputs and results that were copied.
  std::uint64_t memory = 0;          // Peak memory use so far, in bytes.
};

struct StageTiming {
  std::string name;  // Such as "encode".
  double seconds = 0;
  std::int64_t runs = 0;  // The number of windows, or of decoder steps.
  // The work that remains after frozen padding and frame merging. Zero for stages that run on the host.
  double multiply_adds = 0;
  double bytes = 0;  // Weights, keys and values that each run reads at least once.
  GpuCounts gpu;
};

// How often a recovery rule has acted. docs/architecture.md lists the rules.
struct RecoveryCount {
  std::string rule;
  std::int64_t count = 0;
};

struct Timings {
  std::vector<StageTiming> stages;   // In pipeline order. Reading audio overlaps with the device's stages.
  std::int64_t decoder_rows = 0;     // The batch sizes of all decoder steps, summed.
  std::int64_t padding_retries = 0;  // Windows that were retried with full padding and no frame merging.
  std::int64_t temperature_retries = 0;
  std::vector<RecoveryCount> recoveries;  // Only the rules that have acted, sorted by name.
};

// The peak performance of a device, using all of its threads.
struct Ceilings {
  double multiply_adds_per_second = 0;  // At the device's precision, on data in the nearest cache.
  double bytes_per_second = 0;          // The bandwidth of reads from memory.
};

}  // namespace fluister
