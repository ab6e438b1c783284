#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "server/job.h"
#include "server/library/store.h"

namespace fluister::server {

// Reads what the page lets a user choose for a transcription, and checks it as far as that needs no model.
Json read_job_settings(Job& request);

// Runs the library's jobs, one at a time and oldest first, on a thread of its own. So a job does not depend on any tab.
//
// A job writes a journal beside its sound. The destructor cancels the running job and leaves it in the store, and the
// next runner resumes it from that journal, as it does after a crash. A job that has been started several times without
// ever getting further fails, so that one file cannot crash the server at every start.
class JobRunner {
 public:
  JobRunner(Service& service, Store& store);
  JobRunner(const JobRunner&) = delete;
  JobRunner& operator=(const JobRunner&) = delete;
  ~JobRunner();

  // Call it after adding a job.
  void wake();
  // Removes a recording from the store, once its job has stopped if that is running.
  void remove(const std::string& recording);
  // Null, or the running job's `version`, the `fraction` that is done, and its latest `text`.
  Json progress();

 private:
  void run();
  void run_job(const Json& job, const Cancellation& cancellation);

  Service& service_;
  Store& store_;
  std::mutex mutex_;  // Guards the members below. It is taken before the store's own lock.
  std::condition_variable changed_;
  bool may_have_work_ = true;
  bool is_stopping_ = false;
  int removals_ = 0;       // Calls of remove() that wait for the running job.
  std::string recording_;  // Of the running job, if there is one.
  Cancellation* cancellation_ = nullptr;
  Json progress_;
  std::future<void> thread_;  // Last, so that its destructor waits for the thread first.
};

}  // namespace fluister::server
