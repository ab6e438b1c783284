#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace fluister::onednn {

// The one thread from which a device uses OpenMP. Each thread that does gets a team of its own, and once the teams
// outnumber the cores, GNU's runtime sleeps and wakes between any two primitives.
class LibraryThread {
 public:
  explicit LibraryThread(int team_size);
  LibraryThread(const LibraryThread&) = delete;
  LibraryThread& operator=(const LibraryThread&) = delete;
  ~LibraryThread();

  // Waits for `action`, and throws what that throws. It may be called from an action too.
  void run(const std::function<void()>& action);

  // A ThreadPool::Team, so that no second pool competes for the cores.
  void run_on_team(int threads, const std::function<void(int)>& work);

 private:
  void serve();

  std::mutex mutex_;  // Guards the next two.
  std::packaged_task<void()> task_;
  bool closing_ = false;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace fluister::onednn
