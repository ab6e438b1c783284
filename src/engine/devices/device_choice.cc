#include "engine/devices/device_choice.h"

#include <algorithm>

#include "base/errors.h"
#include "base/free_memory.h"
#include "base/overloaded.h"

namespace fluister {
namespace {

// Timings are noisy, and a second device costs memory and a slower start.
constexpr double kLeastGain = 1.25;

constexpr std::uint64_t kMemoryForTrials = 1'000'000'000;

void say(const std::function<void(std::string_view)>& callback, std::string_view text) {
  if (callback) callback(text);
}

// For a device that did not say which libraries it loads: what changes when one, or a GPU, is installed.
std::vector<std::string> system_witnesses(const ModuleDevice& device) {
  return {device.file.string(), "/etc/ld.so.cache", "/etc/OpenCL/vendors", "/dev/dri"};
}

bool has_memory_for_trials() {
  const FreeMemory free = free_memory();
  return std::min(free.container.value_or(kMemoryForTrials), free.system.value_or(kMemoryForTrials)) >=
         kMemoryForTrials;
}

}  // namespace

DeviceChoice::DeviceChoice(const ModelOptions& options, const Dimensions& dimensions)
    : options_(options),
      dimensions_(dimensions),
      store_(options.cache_folder.value_or(default_cache_folder()), options.device, dimensions) {
  if (options.device.name != kAutomaticDevice) return;
  for (const ModuleDevice& device : installed_module_devices()) {
    rivals_.push_back({device, options.retest_devices ? std::nullopt : store_.find(device.name)});
    report(rivals_.back(), options.on_note);
  }
}

void DeviceChoice::report(const Rival& rival, const std::function<void(std::string_view)>& on_fault) const {
  const std::string& name = rival.device.name;
  if (!rival.verdict) return say(options_.on_trace, fmt::format("auto: {} has not been tested yet", name));
  const auto& [kind, reason, encode_speed, decode_speed] = *rival.verdict;
  if (kind == Verdict::Kind::faulty) return say(on_fault, fmt::format("Not using {}: {}", name, reason));
  say(options_.on_trace, kind == Verdict::Kind::absent
                             ? fmt::format("auto: {} is left out: {}", name, reason)
                             : fmt::format("auto: {} encodes {:.2f} and decodes {:.2f} times as fast as cpu", name,
                                           encode_speed, decode_speed));
}

Placement DeviceChoice::best() const {
  if (options_.device.name != kAutomaticDevice) return {options_.device.name, options_.device.name};
  const auto fastest = [&](double Verdict::*speed) {
    std::string name(kOwnDevice);
    double best = kLeastGain;
    for (const auto& [device, verdict] : rivals_) {
      if (!verdict || verdict->kind != Verdict::Kind::correct || (*verdict).*speed <= best) continue;
      name = device.name;
      best = (*verdict).*speed;
    }
    return name;
  };
  return {fastest(&Verdict::encode_speed), fastest(&Verdict::decode_speed)};
}

bool DeviceChoice::has_untried_devices() const {
  return std::any_of(rivals_.begin(), rivals_.end(), [](const Rival& rival) { return !rival.verdict; });
}

void DeviceChoice::try_devices() {
  if (!has_untried_devices()) return;
  if (!has_memory_for_trials()) {
    std::erase_if(rivals_, [](const Rival& rival) { return !rival.verdict; });
    return say(options_.on_note, "Less than 1 GB of memory is free, so other devices are not tested now.");
  }
  say(options_.on_note, "Testing which device is fastest for this size of model. Later runs will know.");
  for (Rival& rival : rivals_) {
    if (!rival.verdict) try_device(rival);
  }
}

void DeviceChoice::try_device(Rival& rival) {
  const std::string& name = rival.device.name;
  std::vector<std::string> witnesses = system_witnesses(rival.device);
  std::optional<TrialResult> result;
  bool started = false;
  try {
    result = run_trial(rival.device, started);
  } catch (const Error& error) {
    store_.forget(name);
    if (error.kind() == ErrorKind::file) {
      rival.verdict.emplace();
      return say(options_.on_warning,
                 fmt::format("{} is not tested, since a crash could not be remembered. {}", name, error.what()));
    }
    if (error.kind() != ErrorKind::device && error.kind() != ErrorKind::out_of_memory) throw;
    const bool faulty = started || dynamic_cast<const HelperLost*>(&error) != nullptr;
    rival.verdict = {faulty ? Verdict::Kind::faulty : Verdict::Kind::absent, error.what()};
  }
  if (result) {
    store_.forget(name);
    rival.verdict = {Verdict::Kind::correct, "", baseline().encode_seconds / result->encode_seconds,
                     baseline().decode_seconds / result->decode_seconds};
    // In this process they may have been loaded before.
    if (!result->libraries.empty()) witnesses = result->libraries;
    witnesses.push_back(rival.device.file.string());
  }
  report(rival, options_.on_warning);
  try {
    store_.keep(name, *rival.verdict, witnesses);
  } catch (const Error& error) {
    say(options_.on_warning, fmt::format("{} will be tested again by the next run. {}", name, error.what()));
  }
}

TrialResult DeviceChoice::run_trial(const ModuleDevice& device, bool& started) const {
  DeviceJob job = {.kind = DeviceJob::Kind::trial, .device = options_.device, .dimensions = dimensions_};
  job.device.name = device.name;
  TrialResult result;
  const Overloaded listen = {
      [&](const DeviceInfo&) { started = true; },
      [&](const TrialResult& found) { result = found; },
      [](const auto&) {},
  };
  // If the process does not survive, this is what the next one finds.
  const auto leave_crash_marker = [&] {
    if (device.name == kOwnDevice) return;
    store_.keep(device.name, {Verdict::Kind::faulty, "The program crashed or was stopped while it tested this device."},
                system_witnesses(device));
  };
  run_isolated(
      job, [&](const JobMessage& message) { std::visit(listen, message); }, options_.cancellation, leave_crash_marker);
  return result;
}

const TrialResult& DeviceChoice::baseline() {
  bool started = false;
  if (!baseline_) baseline_ = run_trial({std::string(kOwnDevice)}, started);
  return *baseline_;
}

bool DeviceChoice::may_retire(const std::string& device) const {
  return options_.device.name == kAutomaticDevice && device != kOwnDevice;
}

void DeviceChoice::retire(const std::string& device) {
  std::erase_if(rivals_, [&](const Rival& rival) { return rival.device.name == device; });
}

}  // namespace fluister
