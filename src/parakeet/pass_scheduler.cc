#include "parakeet/pass_scheduler.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "base/memory.h"
#include "fluister/stages.h"
#include "parakeet/network.h"

namespace fluister::parakeet {
namespace {

constexpr std::size_t kMaxJobsPerPass = kMaxDecoderRows;

Network& network_of(ModelInstance& instance) { return dynamic_cast<Instance&>(instance).network(); }

void search(const Jobs& jobs, const Dimensions& dimensions, Network& network, std::span<const float> encoded,
            TimingSheet& timings, const Cancellation* cancellation) {
  std::vector<Search> searches;
  for (const auto& job : jobs) {
    const std::size_t size = static_cast<std::size_t>(network.rows_for(job->mel.values())) * dimensions.decoder_width;
    searches.emplace_back(dimensions, *job->settings, encoded.first(size));
    encoded = encoded.subspan(size);
  }
  Transducer::Logits logits;
  Stopwatch watch;
  while (const std::size_t rows = Search::step_together(searches, network, logits)) {
    timings.add(Stage::decode, watch.lap(), network.take_decoder_work());
    timings.count(&Timings::decoder_rows, static_cast<std::int64_t>(rows));
    throw_if_cancelled(cancellation);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i]->emissions = searches[i].result();
}

}  // namespace

void run_pass(const Jobs& jobs, const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings,
              const Cancellation* cancellation) {
  std::vector<std::span<const float>> mels;
  for (const auto& job : jobs) mels.push_back(job->mel.values());
  const auto encode = [&](ModelInstance& encoder) { return network_of(encoder).encode(mels, timings, cancellation); };
  const auto decode = [&](const std::shared_ptr<ModelInstance>& decoder, std::span<const float> encoded) {
    search(jobs, dimensions, network_of(*decoder), encoded, timings, cancellation);
  };
  std::optional<Placement> placement;
  while (!placement) placement = dispatcher.encode({}, encode, decode, cancellation);
  for (const auto& job : jobs) job->placement = *placement;
}

PassScheduler::PassScheduler(const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings)
    : dimensions_(dimensions), dispatcher_(dispatcher), timings_(timings) {
  // With this memory reserved, the worker's own bookkeeping cannot fail.
  pass_.reserve(kMaxJobsPerPass);
  try {
    worker_ = std::thread([this] { work(); });
  } catch (const std::system_error& error) {
    fail(ErrorKind::out_of_memory, "Cannot start a thread: {}.", error.what());
  }
}

PassScheduler::~PassScheduler() {
  {
    const std::lock_guard lock(mutex_);
    stop_.request();
  }
  changed_.notify_all();
  worker_.join();
}

std::shared_ptr<Job> PassScheduler::submit(SharedFeatures mel, std::shared_ptr<const SearchSettings> settings,
                                           std::shared_ptr<Client> client) {
  auto job = std::make_shared<Job>();
  job->mel = std::move(mel);
  job->settings = std::move(settings);
  job->client = std::move(client);
  const std::lock_guard lock(mutex_);
  waiting_.push_back(job);
  changed_.notify_all();
  return job;
}

void PassScheduler::wait_for_pass(Jobs& pass) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] {
    std::erase_if(waiting_, [](const auto& job) { return job->client->stop.requested(); });
    return stop_.requested() || !waiting_.empty();
  });
  const auto rows_of = [&](int frames) { return divide_up(frames, dimensions_.frames_per_row()); };
  int free_rows = kFullWindowsPerPass * rows_of(kWindowFrames);
  const auto share_of_caller = [&](const auto& job) { return std::ranges::count(pass, job->client, &Job::client); };
  while (!stop_.requested() && !waiting_.empty() && pass.size() < kMaxJobsPerPass) {
    const auto next = std::ranges::min_element(waiting_, {}, share_of_caller);
    free_rows -= rows_of(static_cast<int>((*next)->mel.values().size()) / dimensions_.mel_bins);
    if (free_rows < 0) return;
    pass.push_back(std::move(*next));
    waiting_.erase(next);
  }
}

void PassScheduler::work() {
  for (wait_for_pass(pass_); !pass_.empty(); pass_.clear(), wait_for_pass(pass_)) {
    // One caller must not cancel another's job.
    const std::shared_ptr<Client>& first = pass_.front()->client;
    const bool is_shared = std::ranges::count(pass_, first, &Job::client) < std::ssize(pass_);
    std::exception_ptr failure;
    try {
      run_pass(pass_, dimensions_, dispatcher_, timings_, is_shared ? &stop_ : &first->stop);
    } catch (...) {
      failure = std::current_exception();
    }
    for (const auto& job : pass_) {
      if (job->client->stop.requested()) continue;
      job->failure = failure;
      job->finished = true;
      job->client->report_finished_job();
    }
  }
}

}  // namespace fluister::parakeet
