#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "family/recognizer.h"
#include "fluister/cancellation.h"

namespace fluister {

// What the jobs of one caller share while a family's scheduler works on them.
class Client {
 public:
  // Returns once a job has finished since the last call, or after `longest`.
  void wait_for_job(std::chrono::milliseconds longest) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, longest, [this] { return has_finished_job_; });
    has_finished_job_ = false;
  }

  // Calls `stay_responsive` regularly until `finished` is set. If that call throws, this client is stopped.
  void wait_until(const std::atomic<bool>& finished, const std::function<void()>& stay_responsive) try {
    for (; !finished; wait_for_job(kTimeBetweenCancellationChecks)) stay_responsive();
  } catch (...) {
    stop.request();
    throw;
  }

  void report_finished_job() {
    const std::lock_guard lock(mutex_);
    has_finished_job_ = true;
    changed_.notify_all();
  }

  Cancellation stop;      // Once it is requested, the caller's jobs are dropped without being marked as finished.
  int jobs_admitted = 0;  // Only the scheduler's worker uses it.

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_finished_job_ = false;
};

}  // namespace fluister
