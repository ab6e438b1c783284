#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

namespace fluister {

struct Repetitions {
  int least_runs;
  double least_seconds;  // Not counting the first run, which may have to compile kernels.
};

// Times `action` repeatedly and returns the shortest time. Other programs can only make a run slower, so the minimum is
// the best estimate.
template <typename Action>
double best_seconds(Repetitions repetitions, const Action& action) {
  double best = std::numeric_limits<double>::infinity();
  double spent = 0;
  for (int run = 0; run < repetitions.least_runs || spent < repetitions.least_seconds; ++run) {
    const auto start = std::chrono::steady_clock::now();
    action();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    best = std::min(best, seconds);
    if (run > 0) spent += seconds;
  }
  return best;
}

}  // namespace fluister
