#include "engine/devices/device_choice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/free_memory.h"
#include "base/overloaded.h"
#include "base/system.h"
#include "engine/batch_size.h"

namespace fluister {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// A trial's weights are random, so it has no frames to merge.
constexpr double kEncodeTimeWithMerging = 0.8;

constexpr std::uint64_t kMemoryForTrials = 1'000'000'000;

// For a device that did not say which libraries it loads: what changes when one is installed.
std::vector<std::string> system_witnesses(const ForeignDevice& device) {
  std::vector<std::string> witnesses = driver_lists();
  witnesses.insert(witnesses.end(), {library_list(), device.file.string()});
  return witnesses;
}

void keep_best(const TrialResult& result, TrialResult& best) {
  best.encode_seconds = std::min(best.encode_seconds, result.encode_seconds);
  best.decode_seconds = std::min(best.decode_seconds, result.decode_seconds);
}

// The first GPU has two names, and must not be opened under both.
std::string name_for(const std::string& half, const ModelOptions& options) {
  const std::string& name = half.empty() ? options.device.name : half;
  return is_gpu_api(name) && name.ends_with(":0") ? name.substr(0, name.find(':')) : name;
}

std::string decoder_for(const ModelOptions& options) {
  const bool is_left_to_cpu = options.decoder_device.empty() && only_encodes(options.device.name);
  return is_left_to_cpu ? std::string(kOwnDevice) : name_for(options.decoder_device, options);
}

int value_bytes_at(Precision precision) {
  if (precision == Precision::int8) return 1;
  return precision == Precision::float32 ? 4 : 2;
}

MemoryNeeds needs_of(const Dimensions& dimensions) {
  const ModelCosts costs(dimensions, usual_value_sizes(Precision::int8));
  MemoryNeeds needs = {costs.fixed_memory() + costs.window_memory(kHypothesesPerSeat), costs.encoder_memory()};
  const FreeMemory free = free_memory();
  for (const std::optional<std::uint64_t>& bytes : {free.container, free.system}) {
    if (bytes && (!needs.free || static_cast<double>(*bytes) < *needs.free)) needs.free = static_cast<double>(*bytes);
  }
  return needs;
}

}  // namespace

DeviceChoice::DeviceChoice(const ModelOptions& options, const Dimensions& dimensions, Merging of_the_model)
    : options_(options),
      encoder_(name_for(options.encoder_device, options)),
      decoder_(decoder_for(options)),
      dimensions_(dimensions),
      cpu_encode_time_(
          of_the_model == Merging::on && options.device.precision != Precision::float32 ? kEncodeTimeWithMerging : 1),
      store_(options.cache_folder.value_or(default_cache_folder()), options.device, dimensions) {
  check_options();
  if (!is_ours()) return;
  // A move holds the model twice for a while, and so does each graph on another device.
  if (options.max_memory != 0) {
    say(options.on_trace, "auto: with a limit on memory, only cpu is used");
    return;
  }
  needs_ = needs_of(dimensions);
  for (const ForeignDevice& device : foreign_devices()) add_rival(device);
  if (!options.retest_devices) explain();
}

void DeviceChoice::explain() const {
  if (choose(needs_) != choose({needs_.whole_model, needs_.encoder})) {
    say(options_.on_note, "Too little memory is free for the fastest choice of devices.");
  }
  if (encoder_ == kAutomaticDevice && options_.cpu_share.value_or(1) < 1 &&
      best() == Assignment{std::string(kOwnDevice)}) {
    say(options_.on_note, "No GPU is known to work and to have room, so cpu has more than its share.");
  }
}

void DeviceChoice::check_options() const {
  DeviceOptions named = options_.device;
  named.name = takes_settings(decoder_) ? decoder_ : encoder_;
  validate(named);
  const double share = options_.cpu_share.value_or(0);
  if (std::isnan(share) || share < 0 || share > 1) {
    fail(ErrorKind::invalid_argument, "The share of cpu is {}; it must be from 0 to 1.", share);
  }
  // With a limit, "auto" is cpu.
  if (options_.max_memory != 0 && !best().side.empty()) {
    fail(ErrorKind::invalid_argument, "A limit on memory cannot be kept with two devices. Name one for both halves.");
  }
}

DeviceOptions DeviceChoice::options_for(const std::string& device) const {
  DeviceOptions named = options_.device;
  named.name = device;
  named.allows_software = named.allows_software && (device == encoder_ || device == decoder_);
  if (!takes_settings(device) || (device != encoder_ && device != decoder_)) named.settings.clear();
  // cpu has no 16-bit floats, so those are meant for the device that is named beside it.
  const auto is_another = [](const std::string& name) { return name != kOwnDevice && name != kAutomaticDevice; };
  const bool has_16_bits = named.precision == Precision::float16 || named.precision == Precision::bfloat16;
  if (device == kOwnDevice && has_16_bits && (is_another(encoder_) || is_another(decoder_))) named.precision.reset();
  if (!named.cache_folder) named.cache_folder = options_.cache_folder;
  return named;
}

void DeviceChoice::add_rival(const ForeignDevice& device) {
  if (options_.retest_devices) store_.forget(device);
  const Rival& rival =
      rivals_.emplace_back(Rival{device, options_.retest_devices ? std::nullopt : store_.find(device)});
  report(rival, options_.on_trace, options_.on_note);
  if (rival.verdict && rival.verdict->has_next) add_rival({next_gpu_name(device.name)});
}

void DeviceChoice::report(const Rival& rival, const Listener& on_absence, const Listener& on_fault) const {
  const std::string& name = rival.device.name;
  if (!rival.verdict) return say(options_.on_trace, "auto: {} has not been tested yet", name);
  const Verdict& verdict = *rival.verdict;
  if (verdict.kind == Verdict::Kind::absent) return say(on_absence, "Left out {}: {}", name, verdict.reason);
  if (verdict.kind == Verdict::Kind::faulty) {
    return say(on_fault, "Not using {}: {} --retest-devices tests it again.", name, verdict.reason);
  }
  say(options_.on_trace, "auto: {} encodes {:.2f} and decodes {:.2f} times as fast as cpu", name, verdict.encode_speed,
      verdict.decode_speed);
}

// In cpu's time for encoding a window.
std::vector<Contender> DeviceChoice::contenders() const {
  std::vector<Contender> contenders = {{std::string(kOwnDevice), cpu_encode_time_, 1}};
  const auto is_correct = [](const Rival& rival) {
    return rival.verdict && rival.verdict->kind == Verdict::Kind::correct;
  };
  for (const Rival& rival : rivals_) {
    if (is_correct(rival)) contenders.front().decode_time = rival.verdict->cpu_decode_time;
  }
  for (const Rival& rival : rivals_) {
    if (!is_correct(rival)) continue;
    const Verdict& verdict = *rival.verdict;
    contenders.push_back({rival.device.name, 1 / verdict.encode_speed,
                          contenders.front().decode_time / verdict.decode_speed, verdict.is_gpu, verdict.shares_memory,
                          verdict.memory, verdict.value_bytes});
  }
  return contenders;
}

Assignment DeviceChoice::choose(const MemoryNeeds& needs) const {
  const std::vector<Contender> all = contenders();
  if (encoder_ == kAutomaticDevice && decoder_ == kAutomaticDevice && !options_.cpu_share)
    return assign_by_speed(all, needs);
  const auto pick = [&](const std::string& named, double Contender::*time) {
    return named == kAutomaticDevice ? fastest_at(time, all, needs).name : named;
  };
  std::string encoder = pick(encoder_, &Contender::encode_time);
  std::string decoder = pick(decoder_, &Contender::decode_time);
  if (!options_.cpu_share) return assign_by_name(encoder, decoder, 0);

  // Beside cpu there is one other device, which may well be slower.
  const Contender* gpu = fastest_gpu(all, needs);
  if (encoder_ == kAutomaticDevice && decoder != kOwnDevice) encoder = decoder;
  if (encoder_ == kAutomaticDevice && decoder == kOwnDevice && gpu != nullptr) encoder = gpu->name;
  if (decoder_ == kAutomaticDevice && decoder != encoder && encoder != kOwnDevice) decoder = kOwnDevice;
  return assign_by_name(encoder, decoder, *options_.cpu_share);
}

// OpenCL reaches the same GPUs as Vulkan, and takes far longer to test.
bool DeviceChoice::needs_trial(const Rival& rival) const {
  const auto is_good_vulkan = [](const Rival& other) {
    return other.device.name.starts_with(kVulkan) && other.verdict && other.verdict->kind == Verdict::Kind::correct;
  };
  return !rival.verdict &&
         (!rival.device.name.starts_with(kOpenCl) || std::none_of(rivals_.begin(), rivals_.end(), is_good_vulkan));
}

void DeviceChoice::expect_good_conditions() const {
  const FreeMemory free = free_memory();
  for (const std::optional<std::uint64_t>& bytes : {free.container, free.system}) {
    if (bytes && *bytes < kMemoryForTrials) fail(ErrorKind::out_of_memory, "Less than 1 GB of memory is free.");
  }
  // Or else every run would pay for the tests.
  if (!options_.retest_devices) store_.expect_writable();
}

bool DeviceChoice::has_untried() const {
  return std::any_of(rivals_.begin(), rivals_.end(), [this](const Rival& rival) { return needs_trial(rival); });
}

void DeviceChoice::try_devices() {
  if (!has_untried()) return;
  const auto attempt = [&](const std::string& subject, const auto& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      say(options_.on_note, "No verdict on {} for now. {}", subject, error.what());
      return false;
    }
  };
  if (attempt("other devices", [&] { expect_good_conditions(); })) {
    say(options_.on_note, "Testing which device is fastest for this size of model. Later runs will know.");
    for (Rival& rival : rivals_) {
      if (needs_trial(rival)) attempt(rival.device.name, [&] { try_device(rival); });
    }
  }
  std::erase_if(rivals_, [](const Rival& rival) { return !rival.verdict; });
  explain();
}

void DeviceChoice::try_device(Rival& rival) {
  std::vector<std::string> witnesses = system_witnesses(rival.device);
  rival.verdict = judge(rival.device, witnesses);
  report(rival, options_.on_note, options_.on_warning);
  store_.keep(rival.device, *rival.verdict, witnesses);
  if (rival.verdict->has_next) add_rival({next_gpu_name(rival.device.name)});
}

// Throws for what says nothing about the device, such as a lack of memory.
Verdict DeviceChoice::judge(const ForeignDevice& device, std::vector<std::string>& witnesses) {
  Verdict verdict = {Verdict::Kind::correct};
  const auto may_win = [&] {
    return verdict.is_gpu || std::max(verdict.encode_speed, verdict.decode_speed) > kLeastGain;
  };
  // Other work on the machine can only slow a timing, so the best of two counts.
  TrialResult own_best = {kNever, kNever};
  TrialResult cpu_best = own_best;
  for (int round = 0; round < 2 && (round == 0 || may_win()); ++round) {
    TrialResult own;
    std::optional<DeviceInfo> started;
    try {
      own = run_trial(device, started);
    } catch (const HelperLost& error) {
      if (error.kind() != ErrorKind::device) throw;
      return {.kind = Verdict::Kind::faulty, .reason = error.what(), .has_next = started && started->has_next};
    } catch (const Error& error) {
      store_.forget(device);
      if (error.kind() != ErrorKind::device) throw;
      // This one is made anew at each boot, after which there may be a GPU, or the right to use it.
      if (!started) witnesses.insert(witnesses.end(), {"/dev/dri", "/dev/accel"});
      return {.kind = started ? Verdict::Kind::faulty : Verdict::Kind::absent,
              .reason = error.what(),
              .has_next = started && started->has_next};
    }
    store_.forget(device);
    verdict.hardware = started->hardware;
    verdict.is_gpu = started->kind != DeviceKind::cpu;
    verdict.value_bytes = value_bytes_at(started->precision);
    verdict.shares_memory = started->shares_memory;
    verdict.memory = started->memory;
    verdict.has_next = started->has_next;
    keep_best(own, own_best);
    keep_best(run_trial({std::string(kOwnDevice)}, started), cpu_best);
    verdict.encode_speed = cpu_best.encode_seconds / own_best.encode_seconds;
    verdict.decode_speed = cpu_best.decode_seconds / own_best.decode_seconds;
    verdict.cpu_decode_time = cpu_best.decode_seconds / cpu_best.encode_seconds;
    // In this process, they may all have been loaded before.
    if (own.libraries.empty()) continue;
    witnesses = driver_lists();
    witnesses.push_back(device.file.string());
    witnesses.insert(witnesses.end(), own.libraries.begin(), own.libraries.end());
  }
  return verdict;
}

TrialResult DeviceChoice::run_trial(const ForeignDevice& device, std::optional<DeviceInfo>& started) const {
  DeviceJob job = {.kind = DeviceJob::Kind::trial, .device = options_for(device.name), .dimensions = dimensions_};
  job.device.allows_software = false;
  job.device.settings.clear();
  TrialResult result;
  const Overloaded listen = {
      [&](const DeviceInfo& info) { started = info; },
      [&](const TrialResult& found) { result = found; },
      [](const auto&) {},
  };
  // If the process does not survive, this is what the next one finds.
  const auto leave_crash_marker = [&] {
    if (device.name == kOwnDevice) return;
    if (!job.device.helper.empty()) {
      say(options_.on_note, "No helper can be started, so {} is tested in this process.", device.name);
    }
    store_.keep(device, {Verdict::Kind::faulty, "The program crashed or was stopped while it tested this device."},
                system_witnesses(device));
  };
  run_isolated(
      job, [&](const JobMessage& message) { std::visit(listen, message); }, options_.cancellation, leave_crash_marker);
  return result;
}

bool DeviceChoice::may_retire(const std::string& device) const {
  return device != encoder_ && device != decoder_ && device != kOwnDevice;
}

void DeviceChoice::retire(const std::string& device) {
  // This is no time to test others, which may be the same failing GPU.
  std::erase_if(rivals_, [&](const Rival& rival) { return rival.device.name == device || !rival.verdict; });
}

void DeviceChoice::expect_as_tested(const DeviceInfo& device) const {
  for (const auto& [rival, verdict] : rivals_) {
    if (rival.name != device.name || !verdict || !may_retire(device.name) || verdict->hardware == device.hardware)
      continue;
    fail(ErrorKind::device, "It is now {}, but {} was tested.", device.hardware, verdict->hardware);
  }
}

void DeviceChoice::forget(const std::string& device) const {
  ForeignDevice known = {device};
  for (const ForeignDevice& one : foreign_devices()) {
    if (one.name == device) known = one;
  }
  store_.forget(known);
}

}  // namespace fluister
