#include "whisper/scheduler.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "whisper/forward/batch_size.h"

namespace fluister {
namespace {

using Need = RequestDecoder::Need;

int slots_for(const DecodeJob& job) { return divide_up(job.decoder.hypotheses(), kHypothesesPerBatchSlot); }

bool is_over(const DecodeJob& job) {
  return job.decoder.need() == Need::nothing || job.failure || job.client->stop.requested();
}

// A failure of one job is no reason to stop another.
template <typename Action>
void run_for(DecodeJob& job, const Action& action) {
  try {
    action();
  } catch (...) {
    job.failure = std::current_exception();
  }
}

void hand_back(DecodeJob& job) {
  Client& client = *job.client;
  if (client.stop.requested()) return;
  job.finished = true;
  client.report_finished_job();
}

}  // namespace

Scheduler::Scheduler(Dispatcher& dispatcher, TimingSheet& timings)
    : dispatcher_(dispatcher),
      runner_(dispatcher),
      slots_(dispatcher.status().limits.batch_windows),
      max_rows_(dispatcher.status().limits.max_decoder_rows),
      timings_(timings) {
  // With this memory reserved, the worker's own bookkeeping cannot fail.
  batch_.reserve(slots_);
  spare_caches_.reserve(slots_);
  step_rows_.reserve(slots_);
  step_entries_.reserve(slots_);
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

void Scheduler::submit(std::shared_ptr<DecodeJob> job) {
  const bool is_for_side = job->only_encodes || (!job->encoding && dispatcher_.is_for_side(job->window_index));
  const std::lock_guard lock(mutex_);
  if (is_for_side && !side_worker_.joinable()) side_worker_ = start(&Scheduler::work_on_side);
  // A job that is ready to be decoded goes before those that are only encoded ahead.
  auto& queue = is_for_side ? waiting_for_side_ : waiting_;
  const auto is_less_urgent = [&](const auto& other) { return other->only_encodes && !job->only_encodes; };
  const auto place = std::find_if(queue.begin(), queue.end(), is_less_urgent);
  queue.insert(place, std::move(job));
  changed_.notify_all();
}

void Scheduler::work_on_side() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !waiting_for_side_.empty(); });
    if (closing_) return;
    const std::shared_ptr<DecodeJob> job = std::move(waiting_for_side_.front());
    waiting_for_side_.pop_front();
    lock.unlock();
    if (is_over(*job)) continue;
    run_for(*job, [&] {
      job->encoding = runner_.encode_on_side(job->decoder.encoder_input(), {timings_, &job->client->stop});
      if (job->only_encodes) return;
      lock.lock();
      waiting_.push_back(job);
      changed_.notify_all();
    });
    if (job->failure || job->only_encodes) hand_back(*job);
  }
}

void Scheduler::work() {
  while (wait_and_admit()) {
    const auto needy = std::find_if(batch_.begin(), batch_.end(), [](const RunningJob& running) {
      return running.job->decoder.need() != Need::decoding;
    });
    if (needy != batch_.end()) {
      run_for(*needy->job, [&] { run_alone(*needy); });
    } else if (!batch_.empty()) {
      decode_step();
    }
    release_finished();
  }
}

int Scheduler::free_slots() const {
  int slots = slots_;
  for (const RunningJob& running : batch_) slots -= slots_for(*running.job);
  return slots;
}

bool Scheduler::wait_and_admit() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closing_ || !waiting_.empty() || !batch_.empty(); });
  std::erase_if(waiting_, [](const std::shared_ptr<DecodeJob>& job) { return is_over(*job); });
  // Jobs are admitted one at a time, so that a new caller does not have to wait for several encodings.
  const auto needs_encoding = [](const RunningJob& running) { return running.job->decoder.need() == Need::encoding; };
  if (!waiting_.empty() && std::none_of(batch_.begin(), batch_.end(), needs_encoding)) admit_one();
  return !closing_;
}

void Scheduler::admit_one() {
  const auto jobs_of_its_client = [this](const std::shared_ptr<DecodeJob>& job) {
    return std::count_if(batch_.begin(), batch_.end(),
                         [&](const RunningJob& running) { return running.job->client == job->client; });
  };
  const auto next = std::min_element(waiting_.begin(), waiting_.end(), [&](const auto& first, const auto& second) {
    return jobs_of_its_client(first) < jobs_of_its_client(second);
  });
  if (!batch_.empty() && slots_for(**next) > free_slots()) return;
  // A caller's first job is a short request, a live update or the first text of a recording. Another caller may delay
  // it with one job, but not with more.
  const auto is_anothers_first = [&](const RunningJob& running) {
    return running.job->client != (*next)->client && running.job->client->jobs_admitted == 1;
  };
  if (jobs_of_its_client(*next) > 0 && std::any_of(batch_.begin(), batch_.end(), is_anothers_first)) return;
  ++(*next)->client->jobs_admitted;
  batch_.push_back({std::move(*next)});
  waiting_.erase(next);
}

void Scheduler::run_alone(RunningJob& running) {
  const Need need = running.job->decoder.need();
  if (need == Need::encoding) encode(running);
  if (need == Need::probes) probe(running);
  if (need == Need::alignment) align(running);
}

void Scheduler::encode(RunningJob& running) {
  RequestDecoder& decoder = running.job->decoder;
  const Caller caller = {timings_, &running.job->client->stop};
  if (!running.caches.self && !spare_caches_.empty()) {
    running.caches = std::move(spare_caches_.back());
    spare_caches_.pop_back();
  }
  const bool is_retry = decoder.result().retried_without_approximations;
  dispatcher_.consider_other_devices(is_retry ? 0 : decoder.frames(), caller.cancellation);
  std::optional<Encoding>& encoding = running.job->encoding;
  const Dispatcher::Route route = {running.job->window_index, encoding ? &*encoding : nullptr, is_retry};
  const auto placement = runner_.encode(decoder.encoder_input(), decoder.hypotheses(), route, running.caches, caller,
                                        [&](std::span<const float> features) { decoder.sample_features(features); });
  if (!placement) return restart_jobs_of_lost_device();
  encoding.reset();
  running.job->placement = *placement;
  // A device that has taken over may need more memory for each job.
  slots_ = std::min(slots_, dispatcher_.status().limits.batch_windows);
  decoder.accept_encoding();
}

void Scheduler::probe(RunningJob& running) {
  RequestDecoder& decoder = running.job->decoder;
  const std::vector<float> logits =
      runner_.probe(decoder.probe_inputs(), decoder.rows().tokens.front(), {timings_, &running.job->client->stop});
  if (logits.empty()) return restart_jobs_of_lost_device();
  decoder.accept_probes(logits);
}

void Scheduler::align(RunningJob& running) {
  RequestDecoder& decoder = running.job->decoder;
  const std::span scores =
      runner_.align({&decoder.rows(), &running.caches}, scores_, {timings_, &running.job->client->stop});
  if (scores.empty()) return restart_jobs_of_lost_device();
  Stopwatch watch;
  decoder.accept_scores(scores);
  timings_.add(Stage::search, watch.lap());
}

void Scheduler::decode_step() {
  step_rows_.clear();
  step_entries_.clear();
  std::size_t room = max_rows_;
  std::size_t logit_rows = 0;
  // A step can be cancelled only if all its jobs belong to one caller.
  const Cancellation* stop = &batch_.back().job->client->stop;
  // The newest job comes first: its prompt may need many rows, but only in this one step.
  for (std::size_t index = batch_.size(); index-- > 0;) {
    RunningJob& running = batch_[index];
    const DecoderRows& rows = running.job->decoder.rows();
    if (rows.tokens.size() > room) continue;
    room -= rows.tokens.size();
    step_rows_.push_back({&rows, &running.caches});
    step_entries_.push_back({running.job.get(), logit_rows});
    logit_rows += rows.taken.size();
    if (stop != &running.job->client->stop) stop = nullptr;
  }

  try {
    const std::span logits = runner_.decode(step_rows_, logits_, {timings_, stop});
    if (logits.empty()) return restart_jobs_of_lost_device();
    const std::size_t vocabulary = logits.size() / logit_rows;
    Stopwatch watch;
    dispatcher_.for_each(static_cast<int>(step_entries_.size()), [&](int index) {
      const StepEntry& entry = step_entries_[index];
      const std::size_t rows = step_rows_[index].rows->taken.size();
      const std::span own = logits.subspan(entry.first_logit_row * vocabulary, rows * vocabulary);
      run_for(*entry.job, [&] { entry.job->decoder.accept_logits(own); });
    });
    timings_.add(Stage::search, watch.lap());
  } catch (...) {
    for (const StepEntry& entry : step_entries_) entry.job->failure = std::current_exception();
  }
}

void Scheduler::restart_jobs_of_lost_device() {
  spare_caches_.clear();
  for (RunningJob& running : batch_) {
    if (runner_.is_on_decoder(running.caches)) continue;
    running.caches = {};
    running.job->decoder.lose_encoding();
  }
}

void Scheduler::release_finished() {
  for (auto running = batch_.begin(); running != batch_.end();) {
    if (!is_over(*running->job)) {
      ++running;
      continue;
    }
    if (running->caches.self && std::ssize(spare_caches_) < slots_) {
      // Otherwise every slot would in time hold as much memory as the longest text needed.
      running->caches.self->forget();
      spare_caches_.push_back(std::move(running->caches));
    }
    const DecodeResult& result = running->job->decoder.result();
    timings_.count(&Timings::padding_retries, result.retried_without_approximations ? 1 : 0);
    timings_.count(&Timings::temperature_retries, result.temperature_retries);
    hand_back(*running->job);
    running = batch_.erase(running);
  }
}

}  // namespace fluister
