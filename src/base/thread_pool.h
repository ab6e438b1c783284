#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fluister {

// Runs loops whose tasks may be as short as microseconds. One thread at a time calls it, and works along.
//
// Tasks are claimed, not assigned, and the caller waits for claimed ones only. So a slow core takes fewer of them,
// and a worker that has no CPU holds nobody up.
class ThreadPool {
 public:
  // Lends a library's threads: calls `work(thread)` on up to `threads` of them, and waits for those.
  using Team = std::function<void(int threads, const std::function<void(int)>& work)>;

  // With a `team`, it starts no threads of its own.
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
  struct Loop {
    int count = 0;
    const void* task = nullptr;
    void (*call)(const void* task, int index, int thread) = nullptr;
  };

  void run(const Loop& loop);
  void work_on_loop(int thread);
  bool wait_for_loop();
  void stop();

  int size_;
  Team team_;
  alignas(64) std::atomic<int> unclaimed_ = 0;
  Loop loop_;  // Read only while holding a claim, which keeps it from changing.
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
