#include "engine/scheduler.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "engine/batch_size.h"

namespace fluister {
namespace {

using Need = WindowTask::Need;

int seats_for(const Ticket& ticket) { return divide_up(ticket.task.hypotheses(), kHypothesesPerSeat); }

bool is_over(const Ticket& ticket) {
  return ticket.task.need() == Need::nothing || ticket.failure || ticket.client->stop.requested();
}

// A failure of one window is no reason to stop another's.
template <typename Action>
void attempt_for(Ticket& ticket, const Action& action) {
  try {
    action();
  } catch (...) {
    ticket.failure = std::current_exception();
  }
}

void hand_back(Ticket& ticket) {
  Client& client = *ticket.client;
  if (client.stop.requested()) return;
  ticket.finished = true;
  const std::lock_guard lock(client.mutex);
  client.has_news = true;
  client.changed.notify_all();
}

}  // namespace

void Client::wait_for_news(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex);
  changed.wait_for(lock, longest, [this] { return has_news; });
  has_news = false;
}

Scheduler::Scheduler(Dispatcher& dispatcher, TimingSheet& timings)
    : dispatcher_(dispatcher),
      seats_(dispatcher.status().batch_windows),
      most_rows_(dispatcher.status().most_decoder_rows),
      timings_(timings) {
  // So that the worker's own bookkeeping cannot fail.
  batch_.reserve(seats_);
  spare_caches_.reserve(seats_);
  step_rows_.reserve(seats_);
  step_turns_.reserve(seats_);
  worker_ = start(&Scheduler::work);
}

std::thread Scheduler::start(void (Scheduler::*loop)()) {
  try {
    return std::thread(loop, this);
  } catch (const std::system_error& error) {
    fail_to_start_thread(error);
  }
}

Scheduler::~Scheduler() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  worker_.join();
  if (side_worker_.joinable()) side_worker_.join();
}

void Scheduler::submit(std::shared_ptr<Ticket> ticket) {
  const bool is_aside = ticket->only_encodes || (!ticket->encoding && dispatcher_.is_aside(ticket->turn));
  const std::lock_guard lock(mutex_);
  if (is_aside && !side_worker_.joinable()) side_worker_ = start(&Scheduler::work_aside);
  // A window that is ready to be decoded goes before those that are only encoded ahead.
  auto& queue = is_aside ? waiting_aside_ : waiting_;
  const auto is_less_urgent = [&](const auto& other) { return other->only_encodes && !ticket->only_encodes; };
  const auto place = std::find_if(queue.begin(), queue.end(), is_less_urgent);
  queue.insert(place, std::move(ticket));
  changed_.notify_all();
}

void Scheduler::work_aside() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !waiting_aside_.empty(); });
    if (closing_) return;
    const std::shared_ptr<Ticket> ticket = std::move(waiting_aside_.front());
    waiting_aside_.pop_front();
    lock.unlock();
    if (is_over(*ticket)) continue;
    attempt_for(*ticket, [&] {
      ticket->encoding = dispatcher_.encode_aside(ticket->task.encoder_input(), {timings_, &ticket->client->stop});
      if (ticket->only_encodes) return;
      lock.lock();
      waiting_.push_back(ticket);
      changed_.notify_all();
    });
    if (ticket->failure || ticket->only_encodes) hand_back(*ticket);
  }
}

void Scheduler::work() {
  while (wait_and_admit()) {
    const auto needy = std::find_if(batch_.begin(), batch_.end(),
                                    [](const Seated& window) { return window.ticket->task.need() != Need::decoding; });
    if (needy != batch_.end()) {
      attempt_for(*needy->ticket,
                  [&] { needy->ticket->task.need() == Need::encoding ? encode(*needy) : align(*needy); });
    } else if (!batch_.empty()) {
      decode_step();
    }
    release_finished();
  }
}

int Scheduler::free_seats() const {
  int seats = seats_;
  for (const Seated& window : batch_) seats -= seats_for(*window.ticket);
  return seats;
}

bool Scheduler::wait_and_admit() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closing_ || !waiting_.empty() || !batch_.empty(); });
  std::erase_if(waiting_, [](const std::shared_ptr<Ticket>& ticket) { return is_over(*ticket); });
  // One at a time, so that a newcomer does not find a row of encodes before it.
  const auto needs_encoding = [](const Seated& window) { return window.ticket->task.need() == Need::encoding; };
  if (!waiting_.empty() && std::none_of(batch_.begin(), batch_.end(), needs_encoding)) admit_one();
  return !closing_;
}

void Scheduler::admit_one() {
  const auto windows_of_its_client = [this](const std::shared_ptr<Ticket>& ticket) {
    return std::count_if(batch_.begin(), batch_.end(),
                         [&](const Seated& window) { return window.ticket->client == ticket->client; });
  };
  const auto next = std::min_element(waiting_.begin(), waiting_.end(), [&](const auto& first, const auto& second) {
    return windows_of_its_client(first) < windows_of_its_client(second);
  });
  if (!batch_.empty() && seats_for(**next) > free_seats()) return;
  // Someone's first window is a short request, a live update or the first text. Only another's first seat may delay it.
  const auto is_anothers_first = [&](const Seated& window) {
    return window.ticket->client != (*next)->client && window.ticket->client->windows_admitted == 1;
  };
  if (windows_of_its_client(*next) > 0 && std::any_of(batch_.begin(), batch_.end(), is_anothers_first)) return;
  ++(*next)->client->windows_admitted;
  batch_.push_back({std::move(*next)});
  waiting_.erase(next);
}

void Scheduler::encode(Seated& window) {
  WindowTask& task = window.ticket->task;
  const Caller caller = {timings_, &window.ticket->client->stop};
  if (!window.caches.self && !spare_caches_.empty()) {
    window.caches = std::move(spare_caches_.back());
    spare_caches_.pop_back();
  }
  dispatcher_.consider_other_devices(task.result().redone_in_full ? 0 : task.frames(), caller.cancellation);
  std::optional<Encoding>& encoding = window.ticket->encoding;
  const auto placement = dispatcher_.encode({task.encoder_input(), task.hypotheses(), window.ticket->turn,
                                             encoding ? &*encoding : nullptr, task.result().redone_in_full},
                                            window.caches, caller);
  if (!placement) return restart_stranded();
  encoding.reset();
  window.ticket->placement = *placement;
  // A device that has taken over may need more memory for each window.
  seats_ = std::min(seats_, dispatcher_.status().batch_windows);
  task.accept_encoding();
}

void Scheduler::align(Seated& window) {
  WindowTask& task = window.ticket->task;
  const std::span scores =
      dispatcher_.align({&task.rows(), &window.caches}, scores_, {timings_, &window.ticket->client->stop});
  if (scores.empty()) return restart_stranded();
  Stopwatch watch;
  task.accept_scores(scores);
  timings_.add(Stage::search, watch.lap());
}

void Scheduler::decode_step() {
  step_rows_.clear();
  step_turns_.clear();
  std::size_t room = most_rows_;
  std::size_t logit_rows = 0;
  // A step may be cut short only if that harms nobody else.
  const Cancellation* stop = &batch_.back().ticket->client->stop;
  // The newest first: a long prompt must find room, and it needs that only once.
  for (std::size_t seat = batch_.size(); seat-- > 0;) {
    Seated& window = batch_[seat];
    const DecoderRows& rows = window.ticket->task.rows();
    if (rows.tokens.size() > room) continue;
    room -= rows.tokens.size();
    step_rows_.push_back({&rows, &window.caches});
    step_turns_.push_back({window.ticket.get(), logit_rows});
    logit_rows += rows.taken.size();
    if (stop != &window.ticket->client->stop) stop = nullptr;
  }

  try {
    const std::span logits = dispatcher_.decode(step_rows_, logits_, {timings_, stop});
    if (logits.empty()) return restart_stranded();
    const std::size_t vocabulary = logits.size() / logit_rows;
    Stopwatch watch;
    dispatcher_.for_each(static_cast<int>(step_turns_.size()), [&](int index) {
      const Turn& turn = step_turns_[index];
      const std::size_t rows = step_rows_[index].rows->taken.size();
      const std::span own = logits.subspan(turn.first_logit_row * vocabulary, rows * vocabulary);
      attempt_for(*turn.ticket, [&] { turn.ticket->task.accept_logits(own); });
    });
    timings_.add(Stage::search, watch.lap());
  } catch (...) {
    for (const Turn& turn : step_turns_) turn.ticket->failure = std::current_exception();
  }
}

void Scheduler::restart_stranded() {
  spare_caches_.clear();
  for (Seated& window : batch_) {
    if (dispatcher_.is_on_decoder(window.caches)) continue;
    window.caches = {};
    window.ticket->task.lose_encoding();
  }
}

void Scheduler::release_finished() {
  for (auto window = batch_.begin(); window != batch_.end();) {
    if (!is_over(*window->ticket)) {
      ++window;
      continue;
    }
    if (window->caches.self && std::ssize(spare_caches_) < seats_) {
      // Or in time every seat would hold the memory of the wordiest window.
      window->caches.self->forget();
      spare_caches_.push_back(std::move(window->caches));
    }
    const WindowResult& result = window->ticket->task.result();
    timings_.count(&Timings::padding_retries, result.redone_in_full ? 1 : 0);
    timings_.count(&Timings::temperature_retries, result.temperature_retries);
    hand_back(*window->ticket);
    window = batch_.erase(window);
  }
}

}  // namespace fluister
