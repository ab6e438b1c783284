#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/dispatcher.h"
#include "engine/window_task.h"

namespace fluister {

inline constexpr std::chrono::milliseconds kTimeBetweenCancellationChecks{20};

// What the windows of one caller share.
struct Client {
  Cancellation stop;  // Its windows are dropped, and not marked as finished.
  std::mutex mutex;
  std::condition_variable changed;
  bool has_news = false;
  int windows_admitted = 0;  // Only the scheduler's worker uses it.

  // Returns once a window has finished since the last call, or after `longest`.
  void wait_for_news(std::chrono::milliseconds longest);
};

// Only the scheduler touches it until it is finished.
struct Ticket {
  Ticket(const ModelDescription& model, WindowOrder order, std::shared_ptr<Client> owner, std::int64_t place)
      : task(model, std::move(order)), client(std::move(owner)), turn(place) {}

  WindowTask task;
  std::shared_ptr<Client> client;
  std::int64_t turn;          // As for Assignment::is_aside().
  bool only_encodes = false;  // On the side device, for a later ticket to take over.
  std::optional<Encoding> encoding;
  Placement placement;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
};

// Runs the windows of all callers on one thread of its own. It encodes whenever the batch has room, and otherwise
// makes one decoder step for the whole batch, which then reads the weights only once.
// A free seat goes to the caller who holds the fewest, so nobody waits behind a long recording.
// A second thread keeps a side device encoding its share of the windows meanwhile. They take no seat until then.
class Scheduler {
 public:
  Scheduler(Dispatcher& dispatcher, TimingSheet& timings);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  void submit(std::shared_ptr<Ticket> ticket);

 private:
  struct Seated {
    std::shared_ptr<Ticket> ticket;
    WindowCaches caches;
  };
  struct Turn {
    Ticket* ticket;
    std::size_t first_logit_row;
  };

  std::thread start(void (Scheduler::*loop)());
  void work_aside();
  void work();
  bool wait_and_admit();
  void admit_one();
  int free_seats() const;
  void encode(Seated& window);
  void align(Seated& window);
  void decode_step();
  void restart_stranded();
  void release_finished();

  Dispatcher& dispatcher_;
  int seats_;  // The size of the batch, in windows of kHypothesesPerSeat.
  int most_rows_;
  TimingSheet& timings_;

  // Only the worker uses these.
  std::vector<Seated> batch_;
  std::vector<WindowCaches> spare_caches_;
  std::vector<WindowRows> step_rows_;
  std::vector<Turn> step_turns_;
  Buffer logits_;
  Buffer scores_;

  std::mutex mutex_;  // Guards all that follows.
  std::deque<std::shared_ptr<Ticket>> waiting_;
  std::deque<std::shared_ptr<Ticket>> waiting_aside_;
  bool closing_ = false;
  std::condition_variable changed_;
  std::thread worker_;
  std::thread side_worker_;  // Started when it is first needed.
};

}  // namespace fluister
