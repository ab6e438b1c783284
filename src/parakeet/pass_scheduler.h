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
  Dispatcher::Route route;  // It decides which device encodes. Its `encoding` stays null.

  std::optional<Encoding> encoding;  // Set once the side device has encoded it.
  std::vector<Emission> emissions;
  Placement placement;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
};

using Jobs = std::vector<std::shared_ptr<Job>>;

// Encodes jobs in one pass over the weights, unless the side device has done so, and then searches them in one batch.
// They must fit in one pass, and be for the same device. Does not set `finished`.
void run_pass(const Jobs& jobs, const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings,
              const Cancellation* cancellation);

// Runs the jobs of all callers of one model, on its own thread. Each pass takes as many waiting jobs as fit, and the
// callers take turns at filling it. A job's result does not depend on the others in its pass.
//
// If there is a side device, a second thread encodes that device's share of the jobs meanwhile, and then puts them in
// the worker's queue to be searched.
class PassScheduler {
 public:
  // All arguments must outlive this.
  PassScheduler(const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings);
  PassScheduler(const PassScheduler&) = delete;
  PassScheduler& operator=(const PassScheduler&) = delete;
  ~PassScheduler();

  // Thread-safe.
  std::shared_ptr<Job> submit(SharedFeatures mel, std::shared_ptr<const SearchSettings> settings,
                              std::shared_ptr<Client> client, const Dispatcher::Route& route = {});

 private:
  using Queue = std::deque<std::shared_ptr<Job>>;

  std::thread start(void (PassScheduler::*loop)());
  void work();
  void work_on_side();
  // Leaves `pass` empty once the scheduler is stopped.
  void wait_for_pass(Queue& queue, Jobs& pass);
  // Calls `action(cancellation)`, and returns its error.
  template <typename Action>
  std::exception_ptr attempt(const Jobs& pass, const Action& action);

  const Dimensions& dimensions_;
  Dispatcher& dispatcher_;
  TimingSheet& timings_;
  Cancellation stop_;
  std::mutex mutex_;  // Guards the queues and `side_worker_`, and is never held during a pass.
  std::condition_variable changed_;
  Queue waiting_;
  Queue waiting_for_side_;
  // Only their workers use these.
  Jobs pass_;
  Jobs side_pass_;
  std::thread worker_;
  std::thread side_worker_;  // Started when it is first needed.
};

}  // namespace fluister::parakeet
