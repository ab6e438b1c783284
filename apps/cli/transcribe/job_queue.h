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

// Runs jobs on threads of their own, so that they share the model's decoder steps, and hands what they tell to one
// thread, job after job. A job starts once those before it have read their inputs: so a long input has the batch to
// itself, and pipes are read in order. None starts after interruption().
class JobQueue {
 public:
  struct Plan {
    std::size_t job_count = 0;
    std::function<Transcript(std::size_t job, const JobListener&)> run;
    std::size_t most_running = 1;
    // Whether a job may start, beside `running` others, before those have read their inputs.
    std::function<bool(std::size_t job, std::size_t running)> may_start_early;
  };

  // Jobs that have ended keep their transcripts until their turn. This many can pass one that is slow.
  static constexpr std::size_t kMaxWaiting = 64;

  explicit JobQueue(Plan plan) : plan_(std::move(plan)) {}
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  // Interrupts the jobs that are left, and waits for them.
  ~JobQueue();

  // Whether there is a first job, for the other two calls.
  bool has_job();
  // Waits for the first job's next events. Returns none when it has ended.
  std::vector<JobEvent> take_events();
  // After that: removes the job, and returns or throws what it did.
  Transcript take_result();

 private:
  struct Job {
    std::vector<JobEvent> events;
    bool reading = true;
    bool running = true;
    // The job's thread has these two to itself until it is joined.
    Transcript transcript;
    std::exception_ptr failure;
    std::thread thread;
  };

  bool may_start_next() const;
  void start_jobs();
  void run(std::size_t number, Job& job);
  template <typename Change>
  void announce(Change change);

  const Plan plan_;
  std::size_t next_ = 0;
  std::deque<Job> jobs_;

  std::mutex mutex_;  // Guards the events and flags of each job.
  std::condition_variable changed_;
};

}  // namespace fluister::cli
