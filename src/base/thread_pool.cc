#include "base/thread_pool.h"

#include <chrono>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "base/platform.h"
#include "base/processors.h"

#if defined(FLUISTER_X86_64)
#include <emmintrin.h>
#endif

namespace fluister {
namespace {

// Long enough to bridge the host's work between two decoder steps.
constexpr auto kTimeBeforeSleep = std::chrono::milliseconds(2);

// Spins briefly, and then yields the CPU to any thread that needs it. Returns whether `condition` became true.
template <typename Condition>
bool spin(const Condition& condition) {
  for (int round = 0; round < 256; ++round) {
    if (condition()) return true;
#if defined(FLUISTER_X86_64)
    _mm_pause();
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

ThreadPool::ThreadPool(int threads, Team team) : size_(threads), team_(std::move(team)) {
  if (team_ || threads == 1) return;
  const std::vector<Core> cores = allowed_cores();
  try {
    for (int thread = 1; thread < threads; ++thread) {
      workers_.emplace_back([this, thread, placement = place_thread(cores, threads, thread)] {
        if (placement) move_this_thread(*placement);
        while (wait_for_loop()) work_on_loop(thread);
      });
    }
  } catch (const std::system_error& error) {
    stop();
    fail(ErrorKind::device, "Cannot start {} threads: {}. Use fewer threads.", threads, error.what());
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(const Loop& loop) {
  loop_ = loop;
  unfinished_.store(loop.count, std::memory_order_relaxed);
  unclaimed_ = loop.count;
  if (sleepers_ > 0) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  team_ ? team_(size_, [this](int thread) { work_on_loop(thread); }) : work_on_loop(0);
  while (!spin([this] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
  }
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void ThreadPool::work_on_loop(int thread) {
  int finished = 0;
  int left = unclaimed_.load(std::memory_order_relaxed);
  while (left > 0) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    try {
      if (!failed_) loop_.call(loop_.task, loop_.count - left, thread);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    ++finished;
    left = unclaimed_.load(std::memory_order_relaxed);
  }
  if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
}

bool ThreadPool::wait_for_loop() {
  const auto called = [this] { return unclaimed_ > 0 || stopping_; };
  const auto sleep_time = std::chrono::steady_clock::now() + kTimeBeforeSleep;
  while (!spin(called)) {
    if (std::chrono::steady_clock::now() < sleep_time) continue;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, called);
    --sleepers_;
    break;
  }
  return !stopping_;
}

}  // namespace fluister
