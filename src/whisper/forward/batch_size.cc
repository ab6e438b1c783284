#include "whisper/forward/batch_size.h"

#include <algorithm>
#include <cmath>

#include "runtime/memory_limits.h"

namespace fluister {
namespace {

// The batch grows with the number of threads, because cores share the memory bandwidth and so need more rows for each
// weight that is read. A larger batch than this would gain little for its memory.
constexpr double kCrossMemoryPerThread = 64e6;
constexpr double kMinWanted = 4;
constexpr double kMaxWanted = kMaxBatchSize;
// Even a few threads gain from this many windows, if their caches are small.
constexpr double kUsualWindows = 8;
constexpr double kCrossMemoryOfUsualWindows = 256e6;

}  // namespace

int choose_batch_size(const ModelCosts& costs, int threads, std::uint64_t max_memory, const FreeMemory& free) {
  const double window = costs.window_memory(kHypothesesPerBatchSlot);
  const double least = costs.fixed_memory() + window;
  const double cross = costs.cross_memory();
  const double worthwhile =
      std::max(threads * kCrossMemoryPerThread / cross, std::min(kUsualWindows, kCrossMemoryOfUsualWindows / cross));
  const double wanted = std::clamp(std::floor(worthwhile), kMinWanted, kMaxWanted);
  return static_cast<int>(std::min(1 + std::floor(spare_memory(least, max_memory, free) / window), wanted));
}

}  // namespace fluister
