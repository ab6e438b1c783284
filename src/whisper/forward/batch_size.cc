#include "whisper/forward/batch_size.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/errors.h"

namespace fluister {
namespace {

// The batch grows with the number of threads, because cores share the memory bandwidth and so need more rows for each
// weight that is read. A larger batch than this would gain little for its memory.
constexpr double kCrossMemoryPerThread = 64e6;
constexpr double kMinWanted = 4;
constexpr double kMaxWanted = 16;

}  // namespace

int choose_batch_size(const ModelCosts& costs, int threads, std::uint64_t max_memory, const FreeMemory& free) {
  const double window = costs.window_memory(kHypothesesPerBatchSlot);
  const double least = costs.fixed_memory() + window;
  double windows =
      std::clamp(std::floor(threads * kCrossMemoryPerThread / costs.cross_memory()), kMinWanted, kMaxWanted);

  // Swap counts towards fitting a model that is a little too large, but never towards a larger batch.
  const auto fit = [&](std::optional<std::uint64_t> limit, std::uint64_t swap, const char* what) {
    if (!limit) return;
    const auto bytes = static_cast<double>(*limit);
    if (bytes + static_cast<double>(swap) < least) {
      fail(ErrorKind::out_of_memory, "This model needs {:.0f} MB of memory, but {} is {:.0f} MB. Use a smaller model.",
           std::ceil(least / 1e6), what, std::floor(bytes / 1e6));
    }
    windows = std::clamp(1 + std::floor((bytes - least) / window), 1.0, windows);
  };
  if (max_memory != 0) fit(max_memory, 0, "the limit that was given");
  fit(free.container, 0, "what is left of the container's limit");
  fit(free.system, free.swap, "what the system has free");
  return static_cast<int>(windows);
}

}  // namespace fluister
