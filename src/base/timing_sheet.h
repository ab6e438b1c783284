#pragma once

#include <chrono>
#include <mutex>
#include <string_view>

#include "fluister/timings.h"

namespace fluister {

enum class Stage { load, audio, voice_detection, mel, encode, project, decode, search, align };

struct Work {
  double multiply_adds = 0;
  double bytes = 0;
  GpuCounts gpu;
};

class Stopwatch {
 public:
  // The seconds since the last lap.
  double lap() {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double> time = now - start_;
    start_ = now;
    return time.count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Accumulates the time and the work of each stage, and counts retries. Thread-safe.
class TimingSheet {
 public:
  TimingSheet();

  void add(Stage stage, double seconds, const Work& work = {});
  void count(std::int64_t Timings::*counter, std::int64_t amount);
  void count_recovery(std::string_view rule);

  // Leaves out the stages that never ran.
  Timings totals() const;

 private:
  mutable std::mutex mutex_;
  Timings timings_;
};

}  // namespace fluister
