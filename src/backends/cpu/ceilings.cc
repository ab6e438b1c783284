#include "backends/cpu/ceilings.h"

#include <cstring>

#include "base/best_seconds.h"

namespace fluister::cpu {
namespace {

constexpr int kTries = 8;
constexpr int kDepth = 256;
constexpr int kPanels = 4;
constexpr int kTilesPerTask = 500;
constexpr int kTimedTasksPerThread = 8;
constexpr std::size_t kMemoryBytes = std::size_t{192} << 20;
constexpr int kStreamedPanels = 128;

// Returns the best rate, in tasks per second.
template <typename Task>
double best_rate(Workers& workers, int tasks, const Task& task) {
  return tasks / best_seconds({kTries, 0}, [&] { workers.pool.for_each(tasks, task); });
}

// The operands are zeros, which take as long as any other numbers.
void multiply_tiles(const Workers& workers) {
  constexpr int kBlocks = kDepth / kBlockDepth;
  alignas(64) static constexpr float kZeros[kDepth * kPanelColumns * kPanels] = {};
  static constexpr Block kRows[kTileRows * kBlocks] = {};
  alignas(64) float out[kTileRows][kPanels * kPanelColumns];
  for (int tile = 0; tile < kTilesPerTask; ++tile) {
    if (workers.precision == Precision::int8) {
      workers.kernels.multiply_int8({kRows, kTileRows, kBlocks, reinterpret_cast<const std::uint8_t*>(kZeros), kPanels,
                                     nullptr, &out[0][0], kPanels * kPanelColumns});
      continue;
    }
    workers.kernels.multiply_floats({kZeros, kDepth, kTileRows, kZeros, kPanelColumns, kDepth, nullptr, 0, &out[0][0],
                                     kPanels * kPanelColumns, kPanels, kDepth * kPanelColumns});
  }
}

double multiply_adds_per_second(Workers& workers) {
  const double rate =
      best_rate(workers, workers.pool.size() * kTimedTasksPerThread, [&](int, int) { multiply_tiles(workers); });
  return rate * kTilesPerTask * kTileRows * kDepth * kPanels * kPanelColumns;
}

double bytes_per_second(Workers& workers) {
  const Buffer memory(kMemoryBytes, Pages::large);
  std::memset(memory.as<char>(), 0, memory.size());
  // With one row the matmul is limited by memory bandwidth, as a decoder step is.
  constexpr int kBlocks = 16;
  constexpr std::size_t kStreamedPanelBytes = kBlocks * kPanelBlockBytes + kPanelScaleBytes;
  constexpr std::size_t kTaskBytes = kStreamedPanels * kStreamedPanelBytes;
  const auto read = [&](int task, int) {
    static constexpr Block kRow[kBlocks] = {};
    float out[kStreamedPanels * kPanelColumns];
    Int8Matmul product = {kRow,    1,  kBlocks, memory.as<std::uint8_t>() + task * kTaskBytes, kStreamedPanels,
                          nullptr, out};
    if (const int panels = workers.kernels.tile_panels; panels > 1)
      product.prefetch_distance = panels * static_cast<std::ptrdiff_t>(kStreamedPanelBytes);
    workers.kernels.multiply_int8(product);
  };
  return best_rate(workers, kMemoryBytes / kTaskBytes, read) * kTaskBytes;
}

}  // namespace

Ceilings measure_ceilings(Workers& workers) { return {multiply_adds_per_second(workers), bytes_per_second(workers)}; }

}  // namespace fluister::cpu
