#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fluister {

// What was asked of a vulkan or opencl device.
struct GpuCounts {
  std::int64_t dispatches = 0;
  std::int64_t submissions = 0;
  std::int64_t recordings = 0;       // Runs whose commands were not there from an earlier one.
  std::int64_t exchanged_bytes = 0;  // Inputs and results.
  std::uint64_t memory = 0;          // The most bytes that it has held so far.
};

struct StageTiming {
  std::string name;  // Such as "encode".
  double seconds = 0;
  std::int64_t runs = 0;  // Windows, or decoder steps.
  // What is left after frozen padding and merging. Zero for the host's stages.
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
  std::vector<StageTiming> stages;   // In the order of the work. Reading audio overlaps with the device's stages.
  std::int64_t decoder_rows = 0;     // Over all steps.
  std::int64_t padding_retries = 0;  // Windows that were done again with full padding and no merging.
  std::int64_t temperature_retries = 0;
  std::vector<RecoveryCount> recoveries;  // Of the rules that have acted, sorted by name.
};

// The most that a device can do, with all its threads.
struct Ceilings {
  double multiply_adds_per_second = 0;  // At its precision, on data that is in the nearest cache.
  double bytes_per_second = 0;          // Read from memory.
};

}  // namespace fluister
