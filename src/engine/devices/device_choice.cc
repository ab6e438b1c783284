#include "engine/devices/device_choice.h"

#include <algorithm>

#include "base/errors.h"
#include "base/free_memory.h"
#include "base/overloaded.h"

namespace fluister {
namespace {

// Timings are noisy, and a second device costs memory and a slower start.
constexpr double kLeastGain = 1.25;

constexpr double kUnbeaten = 1e6;

constexpr std::uint64_t kMemoryForTrials = 1'000'000'000;

void say(const std::function<void(std::string_view)>& callback, std::string_view text) {
  if (callback) callback(text);
}

// For a device that did not say which libraries it loads: what changes when one is installed.
std::vector<std::string> system_witnesses(const ModuleDevice& device) {
  return {device.file.string(), "/etc/ld.so.cache", "/etc/OpenCL/vendors"};
}

}  // namespace

DeviceChoice::DeviceChoice(const ModelOptions& options, const Dimensions& dimensions)
    : options_(options),
      dimensions_(dimensions),
      store_(options.cache_folder.value_or(default_cache_folder()), options.device, dimensions) {
  if (options.device.name != kAutomaticDevice) return;
  // A move holds the model twice for a while, and so does each graph on another device.
  if (options.max_memory != 0) {
    say(options.on_trace, "auto: with a limit on memory, only cpu is used");
    return;
  }
  for (const ModuleDevice& device : installed_module_devices()) {
    rivals_.push_back({device, options.retest_devices ? std::nullopt : store_.find(device)});
    report(rivals_.back(), options.on_trace, options.on_note);
  }
}

void DeviceChoice::report(const Rival& rival, const Listener& on_absence, const Listener& on_fault) const {
  const std::string& name = rival.device.name;
  if (!rival.verdict) return say(options_.on_trace, fmt::format("auto: {} has not been tested yet", name));
  const auto& [kind, reason, encode_speed, decode_speed] = *rival.verdict;
  if (kind == Verdict::Kind::absent) return say(on_absence, fmt::format("Left out {}: {}", name, reason));
  if (kind == Verdict::Kind::faulty) {
    return say(on_fault, fmt::format("Not using {}: {} --retest-devices tests it again.", name, reason));
  }
  say(options_.on_trace,
      fmt::format("auto: {} encodes {:.2f} and decodes {:.2f} times as fast as cpu", name, encode_speed, decode_speed));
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

void DeviceChoice::expect_good_conditions() const {
  const FreeMemory free = free_memory();
  for (const std::optional<std::uint64_t>& bytes : {free.container, free.system}) {
    if (bytes && *bytes < kMemoryForTrials) fail(ErrorKind::out_of_memory, "Less than 1 GB of memory is free.");
  }
  // Or else every run would pay for the tests.
  if (!options_.retest_devices) store_.expect_writable();
}

void DeviceChoice::try_devices() {
  const auto untried = [](const Rival& rival) { return !rival.verdict; };
  if (std::none_of(rivals_.begin(), rivals_.end(), untried)) return;
  const auto attempt = [&](const std::string& subject, const auto& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      say(options_.on_note, fmt::format("No verdict on {} for now. {}", subject, error.what()));
      return false;
    }
  };
  if (attempt("other devices", [&] { expect_good_conditions(); })) {
    say(options_.on_note, "Testing which device is fastest for this size of model. Later runs will know.");
    for (Rival& rival : rivals_) {
      if (untried(rival)) attempt(rival.device.name, [&] { try_device(rival); });
    }
  }
  std::erase_if(rivals_, untried);
}

void DeviceChoice::try_device(Rival& rival) {
  std::vector<std::string> witnesses = system_witnesses(rival.device);
  rival.verdict = judge(rival.device, witnesses);
  report(rival, options_.on_note, options_.on_warning);
  store_.keep(rival.device, *rival.verdict, witnesses);
}

// Throws for what says nothing about the device, such as a lack of memory.
Verdict DeviceChoice::judge(const ModuleDevice& device, std::vector<std::string>& witnesses) {
  Verdict verdict = {Verdict::Kind::correct, "", kUnbeaten, kUnbeaten};
  // Other work on the machine can fake one win, but hardly two.
  for (int round = 0; round < 2 && std::max(verdict.encode_speed, verdict.decode_speed) > kLeastGain; ++round) {
    TrialResult own;
    bool started = false;
    try {
      own = run_trial(device, started);
    } catch (const HelperLost& error) {
      if (error.kind() != ErrorKind::device) throw;
      return {Verdict::Kind::faulty, error.what()};
    } catch (const Error& error) {
      store_.forget(device);
      if (error.kind() != ErrorKind::device) throw;
      // This one is made anew at each boot, after which there may be a GPU, or the right to use it.
      if (!started) witnesses.emplace_back("/dev/dri");
      return {started ? Verdict::Kind::faulty : Verdict::Kind::absent, error.what()};
    }
    store_.forget(device);
    const TrialResult cpu = run_trial({std::string(kOwnDevice)}, started);
    verdict.encode_speed = std::min(verdict.encode_speed, cpu.encode_seconds / own.encode_seconds);
    verdict.decode_speed = std::min(verdict.decode_speed, cpu.decode_seconds / own.decode_seconds);
    // In this process, they may all have been loaded before.
    if (own.libraries.empty()) continue;
    witnesses = own.libraries;
    witnesses.push_back(device.file.string());
  }
  return verdict;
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
    if (!job.device.helper.empty()) {
      say(options_.on_note, fmt::format("No helper can be started, so {} is tested in this process.", device.name));
    }
    store_.keep(device, {Verdict::Kind::faulty, "The program crashed or was stopped while it tested this device."},
                system_witnesses(device));
  };
  run_isolated(
      job, [&](const JobMessage& message) { std::visit(listen, message); }, options_.cancellation, leave_crash_marker);
  return result;
}

bool DeviceChoice::may_retire(const std::string& device) const {
  return options_.device.name == kAutomaticDevice && device != kOwnDevice;
}

void DeviceChoice::retire(const std::string& device) {
  std::erase_if(rivals_, [&](const Rival& rival) { return rival.device.name == device; });
}

}  // namespace fluister
