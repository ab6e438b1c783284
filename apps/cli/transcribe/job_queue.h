#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "transcribe/job.h"

namespace fluister::cli {

// Transcribes several inputs at once, but delivers their results in the order of the inputs.
//
// Each job runs on its own thread and calls the shared model, whose scheduler batches the decoder steps of all jobs. A
// job prints nothing: it appends events to its own list. One consumer thread takes the events of the first job until
// that job ends, takes its result, and moves on to the next job. The events of later jobs wait in their lists.
//
// Only the consumer thread starts jobs, inside has_job() and take_events(). Normally a job starts once all earlier jobs
// have read their inputs to the end. A long input, which can fill a batch alone, then has the batch to itself, and
// pipes are read in order. Plan::may_start_early lifts this rule for modes in which an input has only one window in the
// batch at a time. Plan::max_running and kMaxWaiting bound the memory in use. No job starts after interruption().
//
// Only the consumer changes the deque of jobs, and a deque keeps the references that running jobs hold valid. One mutex
// guards each job's events and flags. A job notifies the condition variable after each change, which wakes the consumer
// to take events or to start another job.
class JobQueue {
 public:
  struct Plan {
    std::size_t job_count = 0;
    std::function<Transcript(std::size_t job, const JobListener&)> run;
    std::size_t max_running = 1;
    // Whether `job` may start while `running` other jobs run, and not all of them have finished reading.
    std::function<bool(std::size_t job, std::size_t running)> may_start_early;
  };

  // The most finished jobs that may wait behind a slow one. Each holds its transcript in memory until it is delivered.
  static constexpr std::size_t kMaxWaiting = 64;

  explicit JobQueue(Plan plan) : plan_(std::move(plan)) {}
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  // Interrupts the remaining jobs, and waits for their threads.
  ~JobQueue();

  // Whether any job remains. take_events() and take_result() may be called only if one does.
  bool has_job();
  // Waits for the next events of the first job. Returns an empty list once that job has ended.
  std::vector<JobEvent> take_events();
  // Removes the first job, which must have ended. Returns its transcript, or rethrows its exception.
  Transcript take_result();

 private:
  struct Job {
    std::vector<JobEvent> events;
    bool reading = true;
    bool running = true;
    // Only the job's thread uses `transcript` and `failure` until it is joined.
    Transcript transcript;
    std::exception_ptr failure;
    std::thread thread;
  };

  bool may_start_next() const;
  void start_jobs();
  void run(std::size_t number, Job& job);
  template <typename Change>
  void update_and_notify(Change change);

  const Plan plan_;
  std::size_t next_ = 0;
  std::deque<Job> jobs_;

  std::mutex mutex_;  // Guards the events and flags of each job.
  std::condition_variable changed_;
};

}  // namespace fluister::cli
