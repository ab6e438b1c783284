#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fluister {

// A pool for parallel loops whose tasks may take only microseconds, such as the layers of a decoder step. Only one
// thread at a time may call for_each(), and that thread runs tasks too, as thread 0.
//
// Claiming. Tasks are not assigned to threads. The caller publishes a loop by setting `unclaimed_` to the number of
// tasks, and each thread claims one task at a time by decrementing it. A slow core therefore takes fewer tasks. The
// caller waits until `unfinished_` reaches zero, not until every worker has checked in, so a worker that is asleep or
// has no CPU delays nobody. A thread reads `loop_` only while it holds a claim. The caller cannot return and start
// another loop during that time, so `loop_` needs no lock.
//
// Waiting. Waking a sleeping thread takes longer than a short loop, so an idle worker first spins for 2 ms. It yields
// between rounds of spinning in case another thread needs its core. After that it sleeps on `wake_`. A worker
// increments `sleepers_` before its last check of `unclaimed_`, and the caller sets `unclaimed_` before it reads
// `sleepers_`. So at least one of them sees the other's write, and no wake-up is lost. The caller takes `mutex_` only
// if a worker is asleep.
//
// Errors. The first task that throws stores its exception. The remaining tasks are still claimed and counted, but not
// run, and the caller then rethrows the exception.
class ThreadPool {
 public:
  // Borrows the threads of a library such as OpenMP. It calls `work(thread)` on up to `threads` of them, and waits for
  // those calls.
  using Team = std::function<void(int threads, const std::function<void(int)>& work)>;

  struct Loop {
    int count = 0;
    const void* task = nullptr;
    void (*call)(const void* task, int index, int thread) = nullptr;
  };

  // If `team` is given, the pool starts no threads of its own.
  explicit ThreadPool(int threads, Team team = nullptr);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return size_; }

  // Calls `task(index, thread)` for each index below `count`; `thread` is below size().
  // If a task throws, those not yet begun are skipped and the exception is thrown here.
  template <typename Task>
  void for_each(int count, const Task& task) {
    if (count == 1 || size_ == 1) {
      for (int index = 0; index < count; ++index) task(index, 0);
      return;
    }
    run({count, &task,
         [](const void* erased, int index, int thread) { (*static_cast<const Task*>(erased))(index, thread); }});
  }

 private:
  void run(const Loop& loop);
  void work_on_loop(int thread);
  bool wait_for_loop();
  void stop();

  int size_;
  Team team_;
  alignas(64) std::atomic<int> unclaimed_ = 0;
  Loop loop_;  // A thread reads this only while it holds a claim.
  alignas(64) std::atomic<int> unfinished_ = 0;
  alignas(64) std::atomic<int> sleepers_ = 0;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> stopping_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace fluister
