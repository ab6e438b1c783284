#include "engine/dispatcher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/errors.h"
#include "base/guarded.h"

namespace fluister {
namespace {

// Our own kernels make such values only from a damaged model, which no other device would mend.
void expect_numbers(std::span<const float> values, const Station& station) {
  if (station.name() == kOwnDevice) return;
  int misses = 0;  // Without an early exit, so that the loop vectorizes.
  for (const float value : values) misses |= std::fabs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  if (misses != 0) fail(ErrorKind::device, "{} returned values that are not finite numbers.", station.name());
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

Dispatcher::Dispatcher(const LoadedModel& model, Checkpoint checkpoint, const ModelOptions& options)
    : model_(model), checkpoint_(std::move(checkpoint)), options_(options), choice_(options_, checkpoint_.dimensions) {
  if (options.retest_devices) choice_.try_devices();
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

void Dispatcher::retire(const std::string& device, const char* reason) {
  if (options_.on_warning) {
    options_.on_warning(fmt::format("Giving up {}; its work is done elsewhere. {}", device, reason));
  }
  choice_.retire(device);
  // Last and at once, since `device` may be that station's own name.
  const auto take_if_retired = [&](std::shared_ptr<Station>& station) {
    return is_on(station, device) ? std::exchange(station, nullptr) : nullptr;
  };
  const std::array retired = {take_if_retired(encoder_), take_if_retired(decoder_)};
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
    for (const Station* other : {encoder_.get(), decoder_.get()}) {
      if (!lacks_memory || other == nullptr || !choice_.may_retire(other->name())) continue;
      retire(other->name(), "There is not enough memory for the model on two devices.");
      return false;
    }
    throw;
  }
}

// Null if a device had to be retired instead.
std::shared_ptr<Station> Dispatcher::station_on(const std::string& device) {
  if (is_on(encoder_, device)) return encoder_;
  if (is_on(decoder_, device)) return decoder_;
  ModelOptions named = options_;
  named.device.name = device;
  std::shared_ptr<Station> station;
  survives(device, [&] { station = std::make_shared<Station>(model_, checkpoint_, named); });
  return station;
}

void Dispatcher::place(const Cancellation* cancellation) {
  options_.cancellation = cancellation;
  for (Placement best = choice_.best(); !is_on(encoder_, best.encode) || !is_on(decoder_, best.decode);
       best = choice_.best()) {
    const bool moves_encoder = !is_on(encoder_, best.encode);
    if (std::shared_ptr<Station> station = station_on(moves_encoder ? best.encode : best.decode)) {
      (moves_encoder ? encoder_ : decoder_) = std::move(station);
    }
  }
  publish_status();
}

void Dispatcher::publish_status() {
  const Status before = status();
  if (before.encoder.name == encoder_->name() && before.decoder.name == decoder_->name()) return;
  if (!before.encoder.name.empty()) {
    options_.on_note(fmt::format("Now encoding on {} and decoding on {}.", encoder_->name(), decoder_->name()));
  }
  const std::lock_guard lock(news_mutex_);
  status_ = {encoder_->device->info(),
             decoder_->device->info(),
             decoder_->batch_windows,
             encoder_->may_freeze_padding && decoder_->may_freeze_padding,
             decoder_->network->most_decoder_rows(),
             decoder_->prepared_path};
}

void Dispatcher::consider_other_devices(int frames, const Cancellation* cancellation) {
  const std::lock_guard lock(mutex_);
  const bool past_a_short_clip = frames_so_far_ > 2 * checkpoint_.dimensions.encoder.positions;
  frames_so_far_ += frames;
  if (!past_a_short_clip) return;
  options_.cancellation = cancellation;
  choice_.try_devices();
}

std::optional<Placement> Dispatcher::encode(std::span<const float> mel, int rows, int hypotheses, WindowCaches& caches,
                                            const Caller& caller) {
  const std::lock_guard lock(mutex_);
  place(caller.cancellation);
  std::span<const float> features;
  const auto run_encoder = [&] {
    features = encoder_->network->encode(mel, rows, caller);
    expect_numbers(features, *encoder_);
  };
  const auto run_projection = [&] {
    if (caches.network != decoder_->network.get() || caches.hypotheses != hypotheses) {
      caches = {};
      caches = make_caches(decoder_, hypotheses);
    }
    decoder_->network->project(features, caches, caller);
  };
  if (!survives(encoder_->name(), run_encoder) || !survives(decoder_->name(), run_projection)) return std::nullopt;
  return Placement{encoder_->name(), decoder_->name()};
}

template <typename Action>
std::span<float> Dispatcher::run_on_decoder(std::span<const WindowRows> windows, const Action& action) {
  const std::lock_guard lock(mutex_);
  const auto is_here = [&](const WindowRows& window) { return window.caches->network == decoder_->network.get(); };
  if (!decoder_ || !std::all_of(windows.begin(), windows.end(), is_here)) return {};
  std::span<float> result;
  const bool survived = survives(decoder_->name(), [&] {
    result = action(*decoder_->network);
    expect_numbers(result, *decoder_);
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
  return decoder_ && caches.network == decoder_->network.get();
}

std::optional<Ceilings> Dispatcher::measure_ceilings() {
  const std::lock_guard lock(mutex_);
  return encoder_ && encoder_ == decoder_ ? encoder_->device->measure_ceilings() : std::nullopt;
}

}  // namespace fluister
