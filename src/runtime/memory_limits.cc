#include "runtime/memory_limits.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/errors.h"

namespace fluister {

double spare_memory(double least, std::uint64_t max_memory, const FreeMemory& free) {
  double spare = HUGE_VAL;
  const auto fit = [&](std::optional<std::uint64_t> limit, std::uint64_t swap, const char* what) {
    if (!limit) return;
    const auto bytes = static_cast<double>(*limit);
    if (bytes + static_cast<double>(swap) < least) {
      fail(ErrorKind::out_of_memory, "This model needs {:.0f} MB of memory, but {} is {:.0f} MB. Use a smaller model.",
           std::ceil(least / 1e6), what, std::floor(bytes / 1e6));
    }
    spare = std::clamp(bytes - least, 0.0, spare);
  };
  if (max_memory != 0) fit(max_memory, 0, "the limit that was given");
  fit(free.container, 0, "what is left of the container's limit");
  fit(free.system, free.swap, "what the system has free");
  return spare;
}

}  // namespace fluister
