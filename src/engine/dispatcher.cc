#include "engine/dispatcher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/errors.h"
#include "base/guarded.h"
#include "engine/model_description.h"

namespace fluister {
namespace {

// Our own kernels make such values only from a damaged model, which no other device would mend.
void expect_numbers(std::span<const float> values, const Station& station) {
  if (station.name() == kOwnDevice) return;
  int misses = 0;  // Without an early exit, so that the loop vectorizes.
  for (const float value : values) misses |= std::fabs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  if (misses != 0) fail(ErrorKind::device, "{} returned values that are not finite numbers.", station.name());
}

std::span<const float> features_from(Station& station, const EncoderInput& input, const Caller& caller) {
  const std::span features = station.network->encode(input, caller);
  expect_numbers(features, station);
  return features;
}

bool is_on(const std::shared_ptr<Station>& station, const std::string& device) {
  return station && station->name() == device;
}

// They keep their device alive, which may be retired before them.
WindowCaches make_caches(const std::shared_ptr<Station>& station, int hypotheses) {
  WindowCaches caches = station->network->make_caches(hypotheses);
  for (std::shared_ptr<Cache>* cache : {&caches.self, &caches.cross}) {
    using Owners = std::pair<std::shared_ptr<Station>, std::shared_ptr<Cache>>;
    *cache = {std::make_shared<Owners>(station, *cache), cache->get()};
  }
  return caches;
}

}  // namespace

Dispatcher::Dispatcher(const ModelDescription& model, Checkpoint checkpoint, const ModelOptions& options)
    : model_(model),
      checkpoint_(std::move(checkpoint)),
      options_(options),
      choice_(options_, checkpoint_.dimensions, model.proven.merging ? Merging::on : Merging::off) {
  if (options.retest_devices || options.tests_devices_early) choice_.try_devices();
  place(options.cancellation);
  queue_later_messages();
}

void Dispatcher::queue_later_messages() {
  const auto queue = [this](bool is_warning) {
    return [this, is_warning](std::string_view text) {
      const std::lock_guard lock(news_mutex_);
      notices_.push_back({std::string(text), is_warning});
    };
  };
  options_.on_note = queue(false);
  options_.on_warning = queue(true);
  if (options_.on_trace) options_.on_trace = queue(false);
}

Dispatcher::Status Dispatcher::status() const {
  const std::lock_guard lock(news_mutex_);
  return status_;
}

std::vector<Dispatcher::Notice> Dispatcher::take_notices() {
  const std::lock_guard lock(news_mutex_);
  return std::exchange(notices_, {});
}

void Dispatcher::pass_on_notices(const TranscribeOptions& options) {
  if (!options.on_warning) return;
  for (const auto& [text, is_warning] : take_notices()) {
    say(is_warning ? options.on_warning : options.on_note, "{}", text);
  }
}

bool Dispatcher::is_aside(std::int64_t turn) const {
  const std::lock_guard lock(news_mutex_);
  return overlapping_ && status_.assignment.is_aside(turn);
}

void Dispatcher::retire(const std::string& device, const char* reason) {
  say(options_.on_warning, "Giving up {}; its work is done elsewhere. {}", device, reason);
  choice_.retire(device);
  assignment_.reset();
  {
    const std::lock_guard lock(news_mutex_);
    overlapping_.reset();
  }

  // Last and at once, since `device` may be that station's own name.
  const auto take_if_retired = [&](std::shared_ptr<Station>& station) {
    return is_on(station, device) ? std::exchange(station, nullptr) : nullptr;
  };
  const std::array retired = {take_if_retired(side_), take_if_retired(main_)};
}

template <typename Action>
bool Dispatcher::survives(const std::string& device, const Action& action) {
  try {
    guarded(action);
    return true;
  } catch (const Error& error) {
    const bool lacks_memory = error.kind() == ErrorKind::out_of_memory;
    if ((lacks_memory || error.kind() == ErrorKind::device) && choice_.may_retire(device)) {
      retire(device, error.what());
      return false;
    }
    for (const Station* other : {side_.get(), main_.get()}) {
      if (!lacks_memory || other == nullptr || !choice_.may_retire(other->name())) continue;
      retire(other->name(), "There is not enough memory for the model on two devices.");
      return false;
    }
    throw;
  }
}

// Null if a device had to be retired instead.
std::shared_ptr<Station> Dispatcher::station_on(const std::string& device) {
  if (is_on(main_, device)) return main_;
  if (is_on(side_, device)) return side_;
  ModelOptions named = options_;
  named.device = choice_.options_for(device);
  std::shared_ptr<Station> station;
  const auto open = [&] {
    try {
      station = std::make_shared<Station>(model_, checkpoint_, named);
      choice_.expect_as_tested(station->device->info());
    } catch (const Error& error) {
      // It may be gone, or another. A lack of memory is nothing that a new test would find.
      if (error.kind() == ErrorKind::device && choice_.may_retire(device)) choice_.forget(device);
      throw;
    }
  };
  return survives(device, open) ? station : nullptr;
}

// False if a device had to be retired instead.
bool Dispatcher::prepare(const Assignment& assignment) {
  const std::shared_ptr<Station> main = station_on(assignment.main);
  if (!main) return false;
  // It is in place first, so that it can be given up if there is no memory for both.
  const std::shared_ptr<Station> earlier = std::exchange(main_, main);
  if (!is_on(side_, assignment.side)) side_ = is_on(earlier, assignment.side) ? earlier : nullptr;
  if (!side_ && !assignment.side.empty()) side_ = station_on(assignment.side);
  if (!side_ && !assignment.side.empty()) return false;
  const std::shared_ptr<Station> side = side_;
  const auto prepare_side = [&] {
    const std::unique_lock use = side->take_turn();
    side->network->prepare_encoder(options_);
  };
  const auto prepare_main = [&] {
    const std::unique_lock use = main->take_turn();
    if (assignment.side_share < Assignment::kShares) main->network->prepare_encoder(options_);
    main->network->prepare_decoder(options_);
  };
  return (!side || survives(assignment.side, prepare_side)) && survives(assignment.main, prepare_main);
}

void Dispatcher::place(const Cancellation* cancellation) {
  options_.cancellation = cancellation;
  for (Assignment best = choice_.best(); best != assignment_; best = choice_.best()) {
    assignment_.reset();
    if (!prepare(best)) continue;
    assignment_ = best;
    publish_status(best);
  }
}

void Dispatcher::publish_status(const Assignment& assignment) {
  const Station& encoder = assignment.is_aside(0) ? *side_ : *main_;
  const Station& last = side_ ? *side_ : *main_;
  const bool is_shared = side_ && assignment.side_share < Assignment::kShares;
  if (!status().encoder.name.empty()) {
    options_.on_note(fmt::format("Now encoding on {} and decoding on {}.",
                                 is_shared ? main_->name() + " and " + side_->name() : last.name(), main_->name()));
  }
  if (is_shared) {
    say(options_.on_note, "Of every {} windows, {} encodes {} and {} the others.", Assignment::kShares, side_->name(),
        assignment.side_share, main_->name());
  }
  // Two devices on the same cores would only be in each other's way.
  const bool overlaps =
      side_ && (side_->device->info().kind != DeviceKind::cpu || main_->device->info().kind != DeviceKind::cpu);
  const std::lock_guard lock(news_mutex_);
  overlapping_ = overlaps ? side_ : nullptr;
  status_ = {assignment,
             overlaps,
             encoder.device->info(),
             main_->device->info(),
             side_ ? std::optional(side_->device->info()) : std::nullopt,
             main_->batch_windows,
             main_->may_freeze_padding && last.may_freeze_padding,
             last.device->merges_rows() || (is_shared && main_->device->merges_rows()),
             main_->network->most_decoder_rows(),
             main_->prepared_path};
}

void Dispatcher::consider_other_devices(int frames, const Cancellation* cancellation) {
  const std::lock_guard lock(mutex_);
  const bool past_a_short_clip = frames_so_far_ > 2 * checkpoint_.dimensions.encoder.positions;
  frames_so_far_ += frames;
  if (!past_a_short_clip || !choice_.has_untried()) return;
  // Nothing else may run during a timing.
  const std::unique_lock use = side_ ? side_->take_turn() : std::unique_lock<std::mutex>();
  options_.cancellation = cancellation;
  choice_.try_devices();
}

std::optional<Placement> Dispatcher::encode(const Window& window, WindowCaches& caches, const Caller& caller) {
  const std::lock_guard lock(mutex_);
  place(caller.cancellation);
  const std::shared_ptr<Station> main = main_;
  const bool is_aside =
      window.is_redone ? assignment_->side_share == Assignment::kShares : assignment_->is_aside(window.turn);
  const std::shared_ptr<Station> encoder = window.encoding == nullptr && is_aside ? side_ : main_;
  const std::unique_lock use = main->take_turn();
  const std::unique_lock use_of_side = encoder != main ? encoder->take_turn() : std::unique_lock<std::mutex>();
  std::span<const float> features;
  const auto run_encoder = [&] {
    features = window.encoding != nullptr ? window.encoding->features : features_from(*encoder, window.input, caller);
  };
  const auto run_projection = [&] {
    if (caches.network != main->network.get() || caches.hypotheses != window.hypotheses) {
      caches = {};
      caches = make_caches(main, window.hypotheses);
    }
    main->network->project(features, caches, caller);
  };
  if (!survives(encoder->name(), run_encoder) || !survives(main->name(), run_projection)) return std::nullopt;
  return Placement{window.encoding != nullptr ? window.encoding->device : encoder->name(), main->name()};
}

std::optional<Encoding> Dispatcher::encode_aside(const EncoderInput& input, const Caller& caller) {
  std::unique_lock news(news_mutex_);
  const std::shared_ptr<Station> side = overlapping_;
  news.unlock();
  if (!side) return std::nullopt;
  try {
    const std::unique_lock use = side->take_turn();
    const std::span features = features_from(*side, input, caller);
    return Encoding{{features.begin(), features.end()}, side->name()};
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (side == side_) survives(side->name(), [] { throw; });
    return std::nullopt;
  }
}

template <typename Action>
std::span<float> Dispatcher::run_on_decoder(std::span<const WindowRows> windows, const Action& action) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Station> main = main_;
  const auto is_here = [&](const WindowRows& window) { return window.caches->network == main->network.get(); };
  if (!main || !std::all_of(windows.begin(), windows.end(), is_here)) return {};
  const std::unique_lock use = main->take_turn();
  std::span<float> result;
  const bool survived = survives(main->name(), [&] {
    result = action(*main->network);
    expect_numbers(result, *main);
  });
  return survived ? result : std::span<float>();
}

std::span<float> Dispatcher::decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller) {
  return run_on_decoder(windows, [&](Network& network) { return network.decode(windows, logits, caller); });
}

std::span<float> Dispatcher::align(const WindowRows& window, Buffer& scores, const Caller& caller) {
  return run_on_decoder({&window, 1}, [&](Network& network) { return network.align(window, scores, caller); });
}

bool Dispatcher::is_on_decoder(const WindowCaches& caches) {
  const std::lock_guard lock(mutex_);
  return main_ && caches.network == main_->network.get();
}

std::optional<Ceilings> Dispatcher::measure_ceilings() {
  const std::lock_guard lock(mutex_);
  if (!main_ || side_) return std::nullopt;
  const std::unique_lock use = main_->take_turn();
  return main_->device->measure_ceilings();
}

}  // namespace fluister
