#include "transcribe/job_queue.h"

#include <algorithm>
#include <utility>

#include "this_process.h"

namespace fluister::cli {

JobQueue::~JobQueue() {
  if (!jobs_.empty()) interrupt_work();
  for (Job& job : jobs_) {
    if (job.thread.joinable()) job.thread.join();
  }
}

bool JobQueue::has_job() {
  const std::lock_guard lock(mutex_);
  start_jobs();
  return !jobs_.empty();
}

std::vector<JobEvent> JobQueue::take_events() {
  Job& job = jobs_.front();
  std::unique_lock lock(mutex_);
  while (true) {
    start_jobs();
    if (!job.events.empty() || !job.running) return std::exchange(job.events, {});
    changed_.wait(lock);
  }
}

Transcript JobQueue::take_result() {
  jobs_.front().thread.join();
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  if (job.failure) std::rethrow_exception(job.failure);
  return std::move(job.transcript);
}

bool JobQueue::may_start_next() const {
  if (next_ == plan_.job_count || interruption().requested()) return false;
  const std::size_t running = std::count_if(jobs_.begin(), jobs_.end(), std::mem_fn(&Job::running));
  if (running >= plan_.max_running || jobs_.size() - running >= kMaxWaiting) return false;
  return std::none_of(jobs_.begin(), jobs_.end(), std::mem_fn(&Job::reading)) || plan_.may_start_early(next_, running);
}

void JobQueue::start_jobs() {
  while (may_start_next()) {
    Job& job = jobs_.emplace_back();
    job.thread = std::thread([this, &job, number = next_++] { run(number, job); });
  }
}

template <typename Change>
void JobQueue::update_and_notify(Change change) {
  const std::lock_guard lock(mutex_);
  change();
  changed_.notify_one();
}

void JobQueue::run(std::size_t number, Job& job) {
  try {
    const auto keep = [&](JobEvent event) { update_and_notify([&] { job.events.push_back(std::move(event)); }); };
    const auto end_reading = [&] { update_and_notify([&] { job.reading = false; }); };
    job.transcript = plan_.run(number, {.on_event = keep, .on_read_to_end = end_reading});
  } catch (...) {
    job.failure = std::current_exception();
  }
  update_and_notify([&] { job.reading = job.running = false; });
}

}  // namespace fluister::cli
