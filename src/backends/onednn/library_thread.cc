#include "backends/onednn/library_thread.h"

#include <omp.h>

#include <system_error>
#include <utility>

#include "base/errors.h"

namespace fluister::onednn {

LibraryThread::LibraryThread(int team_size) {
  try {
    thread_ = std::thread([this, team_size] {
      omp_set_num_threads(team_size);
      serve();
    });
  } catch (const std::system_error& error) {
    fail_to_start_thread(error);
  }
}

LibraryThread::~LibraryThread() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void LibraryThread::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || task_.valid(); });
    if (closing_) return;
    std::packaged_task<void()> task = std::move(task_);
    lock.unlock();
    task();
  }
}

void LibraryThread::run(const std::function<void()>& action) {
  if (std::this_thread::get_id() == thread_.get_id()) return action();
  std::future<void> done;
  {
    const std::lock_guard lock(mutex_);
    task_ = std::packaged_task<void()>(std::cref(action));
    done = task_.get_future();
  }
  changed_.notify_one();
  done.get();
}

void LibraryThread::run_on_team(int threads, const std::function<void(int)>& work) {
  run([&] {
#pragma omp parallel num_threads(threads)
    work(omp_get_thread_num());
  });
}

}  // namespace fluister::onednn
