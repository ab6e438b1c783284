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

Dispatcher::RunEncoder encoder_of(const Jobs& jobs, TimingSheet& timings, const Cancellation* cancellation) {
  std::vector<std::span<const float>> mels;
  for (const auto& job : jobs) mels.push_back(job->mel.values());
  return [mels, &timings, cancellation](ModelInstance& encoder) {
    return network_of(encoder).encode(mels, timings, cancellation);
  };
}

int rows_of(const Job& job, const Dimensions& dimensions) {
  return divide_up(static_cast<int>(job.mel.values().size()) / dimensions.mel_bins, dimensions.frames_per_row());
}

void hand_back(const Jobs& pass, const std::exception_ptr& failure) {
  for (const auto& job : pass) {
    if (job->client->stop.requested()) continue;
    job->failure = failure;
    job->finished = true;
    job->client->report_finished_job();
  }
}

}  // namespace

void run_pass(const Jobs& jobs, const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings,
              const Cancellation* cancellation) {
  Dispatcher::Route route = jobs.front()->route;
  Encoding joined;
  int frames = 0;
  for (const auto& job : jobs) {
    if (!route.is_retry) frames += static_cast<int>(job->mel.values().size()) / dimensions.mel_bins;
    if (!job->encoding) continue;
    joined.features.insert(joined.features.end(), job->encoding->features.begin(), job->encoding->features.end());
    joined.device = job->encoding->device;
    route.encoding = &joined;
  }
  dispatcher.consider_other_devices(frames, cancellation);
  const auto decode = [&](const std::shared_ptr<ModelInstance>& decoder, std::span<const float> encoded) {
    search(jobs, dimensions, network_of(*decoder), encoded, timings, cancellation);
  };
  std::optional<Placement> placement;
  while (!placement)
    placement = dispatcher.encode(route, encoder_of(jobs, timings, cancellation), decode, cancellation);
  for (const auto& job : jobs) job->placement = *placement;
}

PassScheduler::PassScheduler(const Dimensions& dimensions, Dispatcher& dispatcher, TimingSheet& timings)
    : dimensions_(dimensions), dispatcher_(dispatcher), timings_(timings) {
  // With this memory reserved, the workers' own bookkeeping cannot fail.
  pass_.reserve(kMaxJobsPerPass);
  side_pass_.reserve(kMaxJobsPerPass);
  worker_ = start(&PassScheduler::work);
}

std::thread PassScheduler::start(void (PassScheduler::*loop)()) {
  try {
    return std::thread(loop, this);
  } catch (const std::system_error& error) {
    fail_to_start_thread(error);
  }
}

PassScheduler::~PassScheduler() {
  {
    const std::lock_guard lock(mutex_);
    stop_.request();
  }
  changed_.notify_all();
  worker_.join();
  if (side_worker_.joinable()) side_worker_.join();
}

std::shared_ptr<Job> PassScheduler::submit(SharedFeatures mel, std::shared_ptr<const SearchSettings> settings,
                                           std::shared_ptr<Client> client, const Dispatcher::Route& route) {
  auto job = std::make_shared<Job>();
  job->mel = std::move(mel);
  job->settings = std::move(settings);
  job->client = std::move(client);
  job->route = route;
  const bool is_for_side = !route.is_retry && dispatcher_.is_for_side(route.window_index);
  const std::lock_guard lock(mutex_);
  if (is_for_side && !side_worker_.joinable()) side_worker_ = start(&PassScheduler::work_on_side);
  (is_for_side ? waiting_for_side_ : waiting_).push_back(job);
  changed_.notify_all();
  return job;
}

void PassScheduler::wait_for_pass(Queue& queue, Jobs& pass) {
  pass.clear();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    std::erase_if(queue, [](const auto& job) { return job->client->stop.requested(); });
    return stop_.requested() || !queue.empty();
  });
  int free_rows = kFullWindowsPerPass * divide_up(kWindowFrames, dimensions_.frames_per_row());
  const auto source_of = [&](const Job& job) {
    return std::pair(job.encoding.has_value(), job.encoding || dispatcher_.encodes_on_side(job.route));
  };
  const auto rank_of = [&](const auto& job) {
    return std::pair(!pass.empty() && source_of(*job) != source_of(*pass.front()),
                     std::ranges::count(pass, job->client, &Job::client));
  };
  while (!stop_.requested() && !queue.empty() && pass.size() < kMaxJobsPerPass) {
    const auto next = std::ranges::min_element(queue, {}, rank_of);
    free_rows -= rows_of(**next, dimensions_);
    if (free_rows < 0 || rank_of(*next).first) return;
    pass.push_back(std::move(*next));
    queue.erase(next);
  }
}

template <typename Action>
std::exception_ptr PassScheduler::attempt(const Jobs& pass, const Action& action) {
  // One caller must not cancel another's job.
  const std::shared_ptr<Client>& first = pass.front()->client;
  const bool is_shared = std::ranges::count(pass, first, &Job::client) < std::ssize(pass);
  try {
    action(is_shared ? &stop_ : &first->stop);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

void PassScheduler::work() {
  for (wait_for_pass(waiting_, pass_); !pass_.empty(); wait_for_pass(waiting_, pass_)) {
    hand_back(pass_, attempt(pass_, [&](const Cancellation* cancellation) {
                run_pass(pass_, dimensions_, dispatcher_, timings_, cancellation);
              }));
  }
}

void PassScheduler::work_on_side() {
  const auto encode = [&](const Cancellation* cancellation) {
    // Without a result the side device is gone, and the worker encodes these jobs itself.
    if (const std::optional<Encoding> all =
            dispatcher_.encode_on_side(encoder_of(side_pass_, timings_, cancellation))) {
      auto first = all->features.begin();
      for (const auto& job : side_pass_) {
        const auto end = first + std::ptrdiff_t{rows_of(*job, dimensions_)} * dimensions_.decoder_width;
        job->encoding = Encoding{{std::exchange(first, end), end}, all->device};
      }
    }
    const std::lock_guard lock(mutex_);
    waiting_.insert(waiting_.end(), side_pass_.begin(), side_pass_.end());
    changed_.notify_all();
  };
  for (wait_for_pass(waiting_for_side_, side_pass_); !side_pass_.empty();
       wait_for_pass(waiting_for_side_, side_pass_)) {
    if (const std::exception_ptr failure = attempt(side_pass_, encode)) hand_back(side_pass_, failure);
  }
}

}  // namespace fluister::parakeet
