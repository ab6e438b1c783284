#include "runtime/dispatcher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "backends/devices.h"
#include "base/errors.h"
#include "base/guarded.h"
#include "fluister/stages.h"

namespace fluister {
namespace {

// Our own kernels make such values only from a damaged model, which would fail on any other device too.
void expect_numbers(std::span<const float> values, const ModelInstance& instance) {
  if (instance.name() == kOwnDevice) return;
  int bad_values = 0;  // Without an early exit, so that the loop vectorizes.
  for (const float value : values) bad_values |= std::fabs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  if (bad_values != 0) fail(ErrorKind::device, "{} returned values that are not finite numbers.", instance.name());
}

std::span<const float> features_from(ModelInstance& instance, const Dispatcher::RunEncoder& run_encoder) {
  const std::span features = run_encoder(instance);
  expect_numbers(features, instance);
  return features;
}

bool leads_to_side(const Dispatcher::Route& route, const Assignment& assignment) {
  return route.is_retry ? assignment.side_share == Assignment::kShares : assignment.is_for_side(route.window_index);
}

bool is_on(const std::shared_ptr<ModelInstance>& instance, const std::string& device) {
  return instance && instance->name() == device;
}

}  // namespace

Dispatcher::Dispatcher(ModelOptions options, const MakeChooser& make_chooser, LoadInstance load_instance)
    : load_instance_(std::move(load_instance)), options_(std::move(options)), chooser_(make_chooser(options_)) {
  if (options_.retest_devices || options_.tests_devices_early) chooser_->test_devices();
  place(options_.cancellation);
  queue_later_messages();
}

void Dispatcher::queue_later_messages() {
  const auto queue = [this](bool is_warning) {
    return [this, is_warning](std::string_view text) {
      const std::lock_guard lock(status_mutex_);
      notices_.push_back({std::string(text), is_warning});
    };
  };
  options_.on_note = queue(false);
  options_.on_warning = queue(true);
  if (options_.on_trace) options_.on_trace = queue(false);
}

Dispatcher::Status Dispatcher::status() const {
  const std::lock_guard lock(status_mutex_);
  return status_;
}

std::vector<Dispatcher::Notice> Dispatcher::take_notices() {
  const std::lock_guard lock(status_mutex_);
  return std::exchange(notices_, {});
}

void Dispatcher::pass_on_notices(const TranscribeOptions& options) {
  if (!options.on_warning) return;
  for (const auto& [text, is_warning] : take_notices()) {
    say(is_warning ? options.on_warning : options.on_note, "{}", text);
  }
}

bool Dispatcher::is_for_side(std::int64_t window_index) const {
  const std::lock_guard lock(status_mutex_);
  return overlapping_ && status_.assignment.is_for_side(window_index);
}

bool Dispatcher::encodes_on_side(const Route& route) const {
  const std::lock_guard lock(status_mutex_);
  return leads_to_side(route, status_.assignment);
}

void Dispatcher::retire(const std::string& device, const char* reason) {
  say(options_.on_warning, "Giving up {}; its work is done elsewhere. {}", device, reason);
  chooser_->retire(device);
  assignment_.reset();
  {
    const std::lock_guard lock(status_mutex_);
    overlapping_.reset();
  }

  // Both are dropped last and together, because `device` may refer to the instance's own name.
  const auto take_if_retired = [&](std::shared_ptr<ModelInstance>& instance) {
    return is_on(instance, device) ? std::exchange(instance, nullptr) : nullptr;
  };
  const std::array retired = {take_if_retired(side_), take_if_retired(main_)};
}

// Runs `action`. Returns false if it failed and a device was retired, and throws if no device could be.
template <typename Action>
bool Dispatcher::survives(const std::string& device, const Action& action) {
  try {
    guarded(action);
    return true;
  } catch (const Error& error) {
    const bool lacks_memory = error.kind() == ErrorKind::out_of_memory;
    if ((lacks_memory || error.kind() == ErrorKind::device) && chooser_->may_retire(device)) {
      retire(device, error.what());
      return false;
    }
    for (const ModelInstance* other : {side_.get(), main_.get()}) {
      if (!lacks_memory || other == nullptr || !chooser_->may_retire(other->name())) continue;
      retire(other->name(), "There is not enough memory for the model on two devices.");
      return false;
    }
    throw;
  }
}

// Null if a device had to be retired instead.
std::shared_ptr<ModelInstance> Dispatcher::instance_on(const std::string& device) {
  if (is_on(main_, device)) return main_;
  if (is_on(side_, device)) return side_;
  ModelOptions named = options_;
  named.device = chooser_->options_for(device);
  std::shared_ptr<ModelInstance> instance;
  const auto open = [&] {
    try {
      instance = load_instance_(named);
      chooser_->expect_as_tested(instance->device().info());
    } catch (const Error& error) {
      // The device may be gone or replaced, so a later run should test it again. A test would not find a lack of
      // memory.
      if (error.kind() == ErrorKind::device && chooser_->may_retire(device)) chooser_->forget(device);
      throw;
    }
  };
  return survives(device, open) ? instance : nullptr;
}

// False if a device had to be retired instead.
bool Dispatcher::prepare(const Assignment& assignment) {
  const std::shared_ptr<ModelInstance> main = instance_on(assignment.main);
  if (!main) return false;
  // The main instance is stored first, so that it can be retired if there is no memory for both.
  const std::shared_ptr<ModelInstance> earlier = std::exchange(main_, main);
  if (!is_on(side_, assignment.side)) side_ = is_on(earlier, assignment.side) ? earlier : nullptr;
  if (!side_ && !assignment.side.empty()) side_ = instance_on(assignment.side);
  if (!side_ && !assignment.side.empty()) return false;
  const std::shared_ptr<ModelInstance> side = side_;
  const auto prepare_side = [&] {
    const std::unique_lock use = side->lock();
    side->prepare_encoder(options_);
  };
  const auto prepare_main = [&] {
    const std::unique_lock use = main->lock();
    if (assignment.side_share < Assignment::kShares) main->prepare_encoder(options_);
    main->prepare_decoder(options_);
  };
  return (!side || survives(assignment.side, prepare_side)) && survives(assignment.main, prepare_main);
}

void Dispatcher::place(const Cancellation* cancellation) {
  options_.cancellation = cancellation;
  for (Assignment best = chooser_->best(); best != assignment_; best = chooser_->best()) {
    assignment_.reset();
    if (!prepare(best)) continue;
    assignment_ = best;
    publish_status(best);
  }
}

void Dispatcher::publish_status(const Assignment& assignment) {
  const ModelInstance& encoder = assignment.is_for_side(0) ? *side_ : *main_;
  const ModelInstance& last = side_ ? *side_ : *main_;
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
      side_ && (side_->device().info().kind != DeviceKind::cpu || main_->device().info().kind != DeviceKind::cpu);
  ModelInstance::Limits limits = main_->limits();
  limits.has_frozen_padding = limits.has_frozen_padding && last.limits().has_frozen_padding;
  // Only a device that encodes can merge frames.
  limits.can_merge_frames = last.limits().can_merge_frames || (is_shared && limits.can_merge_frames);
  const std::lock_guard lock(status_mutex_);
  overlapping_ = overlaps ? side_ : nullptr;
  status_ = {.assignment = assignment,
             .overlaps = overlaps,
             .encoder = encoder.device().info(),
             .decoder = main_->device().info(),
             .side = side_ ? std::optional(side_->device().info()) : std::nullopt,
             .limits = limits,
             .prepared_path = main_->prepared_path()};
}

void Dispatcher::consider_other_devices(int frames, const Cancellation* cancellation) {
  const std::lock_guard lock(mutex_);
  const bool past_a_short_clip = frames_so_far_ > kWindowFrames;
  frames_so_far_ += frames;
  if (!past_a_short_clip || !chooser_->has_untested_devices()) return;
  // Nothing else may run during a timing.
  const std::unique_lock use = side_ ? side_->lock() : std::unique_lock<std::mutex>();
  options_.cancellation = cancellation;
  chooser_->test_devices();
}

std::optional<Placement> Dispatcher::encode(const Route& route, const RunEncoder& run_encoder,
                                            const TakeFeatures& take_features, const Cancellation* cancellation) {
  const std::lock_guard lock(mutex_);
  place(cancellation);
  const std::shared_ptr<ModelInstance> main = main_;
  const bool is_for_side = leads_to_side(route, *assignment_);
  const std::shared_ptr<ModelInstance> encoder = route.encoding == nullptr && is_for_side ? side_ : main_;
  const std::unique_lock use = main->lock();
  const std::unique_lock use_of_side = encoder != main ? encoder->lock() : std::unique_lock<std::mutex>();
  std::span<const float> features;
  const auto get_features = [&] {
    features = route.encoding != nullptr ? route.encoding->features : features_from(*encoder, run_encoder);
  };
  if (!survives(encoder->name(), get_features) || !survives(main->name(), [&] { take_features(main, features); }))
    return std::nullopt;
  return Placement{route.encoding != nullptr ? route.encoding->device : encoder->name(), main->name()};
}

std::optional<Encoding> Dispatcher::encode_on_side(const RunEncoder& run_encoder) {
  std::unique_lock status_lock(status_mutex_);
  const std::shared_ptr<ModelInstance> side = overlapping_;
  status_lock.unlock();
  if (!side) return std::nullopt;
  try {
    const std::unique_lock use = side->lock();
    const std::span features = features_from(*side, run_encoder);
    return Encoding{{features.begin(), features.end()}, side->name()};
  } catch (...) {
    // The instance's lock is released by now, so the order of the locks is kept.
    const std::lock_guard lock(mutex_);
    if (side == side_) survives(side->name(), [] { throw; });
    return std::nullopt;
  }
}

std::span<float> Dispatcher::decode(const RunDecoder& run_decoder) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<ModelInstance> main = main_;
  if (!main) return {};
  const std::unique_lock use = main->lock();
  std::span<float> result;
  const bool survived = survives(main->name(), [&] {
    result = run_decoder(*main);
    expect_numbers(result, *main);
  });
  return survived ? result : std::span<float>();
}

bool Dispatcher::is_main(const ModelInstance* instance) {
  const std::lock_guard lock(mutex_);
  return main_ && instance == main_.get();
}

std::optional<Ceilings> Dispatcher::measure_ceilings() {
  const std::lock_guard lock(mutex_);
  if (!main_ || side_) return std::nullopt;
  const std::unique_lock use = main_->lock();
  return main_->device().measure_ceilings();
}

}  // namespace fluister
