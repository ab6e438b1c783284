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

template <typename Action>
bool Dispatcher::survives(const std::string& device, const Action& action) {
  try {
    guarded(action);
    return true;
  } catch (const Error& error) {
    const bool devices_fault = error.kind() == ErrorKind::device || error.kind() == ErrorKind::out_of_memory;
    if (!devices_fault || !choice_.may_retire(device)) throw;
    if (options_.on_warning) {
      options_.on_warning(fmt::format("Giving up {}; its work is done elsewhere. {}", device, error.what()));
    }
  }
  choice_.retire(device);
  // Last and at once, since `device` may be that station's own name.
  const auto take_if_retired = [&](std::shared_ptr<Station>& station) {
    return station && station->name() == device ? std::exchange(station, nullptr) : nullptr;
  };
  const std::array retired = {take_if_retired(encoder_), take_if_retired(decoder_)};
  return false;
}

void Dispatcher::place(const Cancellation* cancellation) {
  options_.cancellation = cancellation;
  const auto is_on = [](const std::shared_ptr<Station>& station, const std::string& name) {
    return station && station->name() == name;
  };
  const auto station_on = [&](const std::string& name) {
    if (is_on(encoder_, name)) return encoder_;
    if (is_on(decoder_, name)) return decoder_;
    ModelOptions named = options_;
    named.device.name = name;
    std::shared_ptr<Station> station;
    survives(name, [&] { station = std::make_shared<Station>(model_, checkpoint_, named); });
    return station;
  };
  for (Placement best = choice_.best(); !is_on(encoder_, best.encode) || !is_on(decoder_, best.decode);
       best = choice_.best()) {
    std::shared_ptr<Station> encoder = station_on(best.encode);
    if (!encoder) continue;
    std::shared_ptr<Station> decoder = best.decode == best.encode ? encoder : station_on(best.decode);
    encoder_ = std::move(encoder);
    if (!decoder) continue;
    decoder_ = std::move(decoder);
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

void Dispatcher::consider_other_devices(int rows, const Cancellation* cancellation) {
  const std::lock_guard lock(mutex_);
  const bool past_a_short_clip = rows_so_far_ > checkpoint_.dimensions.encoder.positions;
  rows_so_far_ += rows;
  if (!past_a_short_clip) return;
  options_.cancellation = cancellation;
  choice_.try_devices();
}

Placement Dispatcher::encode(std::span<const float> mel, int rows, int hypotheses, WindowCaches& caches,
                             const Caller& caller) {
  const std::lock_guard lock(mutex_);
  for (;;) {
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
    if (survives(encoder_->name(), run_encoder) && survives(decoder_->name(), run_projection)) {
      return {encoder_->name(), decoder_->name()};
    }
  }
}

std::span<float> Dispatcher::decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller) {
  const std::lock_guard lock(mutex_);
  const auto is_here = [&](const WindowRows& window) { return window.caches->network == decoder_->network.get(); };
  if (!decoder_ || !std::all_of(windows.begin(), windows.end(), is_here)) return {};
  std::span<float> result;
  const bool survived = survives(decoder_->name(), [&] {
    result = decoder_->network->decode(windows, logits, caller);
    expect_numbers(result, *decoder_);
  });
  return survived ? result : std::span<float>();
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
