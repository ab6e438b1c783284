#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "audio/shared_features.h"
#include "base/timing_sheet.h"
#include "family/client.h"
#include "parakeet/transducer_search.h"
#include "runtime/dispatcher.h"

namespace fluister::parakeet {

// The work of turning one span of audio into tokens. From submit() until `finished` is set, only the scheduler touches
// it.
struct Job {
  SharedFeatures mel;
  std::shared_ptr<const SearchSettings> settings;
  std::shared_ptr<Client> client;

  std::vector<Emission> emissions;
  Placement placement;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
};

using Jobs = std::vector<std::shared_ptr<Job>>;

// Encodes jobs in one pass over the weights, and then searches them in one batch. They must fit in one pass. Does not
// set `finished`.
void run_pass(const Jobs& jobs, const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings,
              const Cancellation* cancellation);

// Runs the jobs of all callers of one model, on its own thread. Each pass takes as many waiting jobs as fit, and the
// callers take turns at filling it. A job's result does not depend on the others in its pass.
class PassScheduler {
 public:
  // All arguments must outlive this.
  PassScheduler(const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings);
  PassScheduler(const PassScheduler&) = delete;
  PassScheduler& operator=(const PassScheduler&) = delete;
  ~PassScheduler();

  // Thread-safe.
  std::shared_ptr<Job> submit(SharedFeatures mel, std::shared_ptr<const SearchSettings> settings,
                              std::shared_ptr<Client> client);

 private:
  void work();
  // Leaves `pass` empty once the scheduler is stopped.
  void wait_for_pass(Jobs& pass);

  const Dimensions& dimensions_;
  Dispatcher& dispatcher_;
  TimingSheet& timings_;
  Cancellation stop_;
  std::mutex mutex_;  // Guards `waiting_`, and is never held during a pass.
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Job>> waiting_;
  Jobs pass_;  // Only the worker uses it.
  std::thread worker_;
};

}  // namespace fluister::parakeet
