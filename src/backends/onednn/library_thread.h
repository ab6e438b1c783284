#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace fluister::onednn {

// The only thread from which a device uses OpenMP.
//
// Every thread that enters an OpenMP region gets its own team of threads. Once those teams have more threads than there
// are cores, GNU's runtime stops spinning, and sleeps and wakes between any two primitives. So callers hand their work
// to this one thread and wait for it. There is room for one pending task, which is enough because only one thread at a
// time uses a device.
class LibraryThread {
 public:
  explicit LibraryThread(int team_size);
  LibraryThread(const LibraryThread&) = delete;
  LibraryThread& operator=(const LibraryThread&) = delete;
  ~LibraryThread();

  // Runs `action` on the library thread, waits for it, and rethrows its exception. An action may itself call this.
  void run(const std::function<void()>& action);

  // Implements ThreadPool::Team with OpenMP's threads, so that a second pool does not compete for the cores.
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
