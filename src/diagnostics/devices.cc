#include "fluister/devices.h"

#include <limits>

#include "backends/checks/op_benchmark.h"
#include "backends/checks/self_check.h"
#include "backends/devices.h"
#include "base/guarded.h"
#include "base/overloaded.h"
#include "base/system.h"
#include "diagnostics/verify.h"
#include "parakeet/formats/parakeet_checkpoint.h"
#include "selection/device_selector.h"
#include "selection/jobs.h"
#include "whisper/proven_approximations.h"

namespace fluister {

namespace {

void run_probe_job(const DeviceJob& job, const JobListener& send) {
  const std::unique_ptr<Device> device = start_device(job, send);
  send(device->info());
  self_check(*device);
}

void run_any_job(const DeviceJob& job, const JobListener& send, const Cancellation* cancellation) {
  switch (job.kind) {
    case DeviceJob::Kind::probe:
      return run_probe_job(job, send);
    case DeviceJob::Kind::verify:
      return run_verify_job(job, send, cancellation);
    case DeviceJob::Kind::benchmark:
      return run_benchmark_job(job, send, cancellation);
  }
}

// `info` is filled in once the device has started, even if it then fails.
void probe(const DeviceOptions& options, DeviceInfo& info, const Cancellation* cancellation) {
  DeviceJob job = {DeviceJob::Kind::probe, options};
  // The built-in devices are probed in this process, because they start faster than a helper does.
  if (!is_foreign_device(options.name)) job.device.helper.clear();
  const Overloaded listen = {[&](const DeviceInfo& started) { info = started; }, [](const auto&) {}};
  run_isolated(
      job, run_any_job, [&](const JobMessage& message) { std::visit(listen, message); }, cancellation);
}

ModelProfile profile_of(const std::filesystem::path& model) {
  if (parakeet::is_parakeet(model)) {
    const parakeet::Dimensions dimensions = parakeet::open_checkpoint(model).dimensions;
    return conformer_profile(dimensions.width, dimensions.layers);
  }
  const WhisperCheckpoint checkpoint = open_whisper_checkpoint(model);
  return {checkpoint.dimensions, approximations_proven_for(checkpoint).merging ? Merging::on : Merging::off};
}

}  // namespace

std::string system_version() { return system_release(); }

DeviceInfo probe_device(const DeviceOptions& options, const Cancellation* cancellation) {
  DeviceInfo info;
  probe(options, info, cancellation);
  return info;
}

void for_each_device(const DeviceOptions& options, const std::function<bool(const DeviceOptions&)>& visit) {
  for (const std::string& name : device_names()) {
    DeviceOptions named = options;
    named.name = name;
    if (!takes_settings(name)) named.settings.clear();
    while (visit(named)) named.name = next_gpu_name(named.name);
  }
}

void probe_each_device(const DeviceOptions& options, const Cancellation* cancellation,
                       const std::function<void(const DeviceStatus&)>& on_device) {
  for_each_device(options, [&](const DeviceOptions& named) {
    DeviceStatus status;
    status.info.name = named.name;
    try {
      probe(named, status.info, cancellation);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::invalid_argument || error.kind() == ErrorKind::cancelled) throw;
      status.reason = error.what();
    }
    on_device(status);
    return status.info.has_next;
  });
}

std::vector<DeviceStatus> list_devices(const DeviceOptions& options, const Cancellation* cancellation) {
  std::vector<DeviceStatus> devices;
  probe_each_device(options, cancellation, [&](const DeviceStatus& device) { devices.push_back(device); });
  return devices;
}

AutomaticChoice automatic_choice(const std::filesystem::path& model, const DeviceOptions& options) {
  return guarded([&] {
    ModelOptions automatic = {.device = options};
    automatic.device.name = kAutomaticDevice;
    automatic.device.settings.clear();
    automatic.cache_folder = options.cache_folder;
    const DeviceSelector selector(automatic, profile_of(model));
    const Assignment best = selector.best();
    AutomaticChoice choice = {.decoder = best.main, .has_untested_devices = selector.has_untested_devices()};
    if (best.side_share < Assignment::kShares) choice.encoders.push_back(best.main);
    if (!best.side.empty()) choice.encoders.push_back(best.side);
    return choice;
  });
}

Verification verify_device(const DeviceOptions& device, const VerifyOptions& options) {
  Verification result = {{device.name}};
  JobStep step = {"device", "start"};
  const Overloaded listen = {
      [&](const DeviceInfo& info) { result.device = info; },
      [&](const Check& check) { result.checks.push_back(check); },
      [&](const JobStep& next) {
        step = next;
        if (options.on_progress) options.on_progress(step.done);
      },
      [](const BenchmarkResult&) {},
  };
  try {
    run_isolated(
        {DeviceJob::Kind::verify, device, options.model, {}, options.only_small_shapes}, run_any_job,
        [&](const JobMessage& message) { std::visit(listen, message); }, options.cancellation);
  } catch (const HelperLost& error) {
    result.checks.push_back({step.subject, step.name, std::numeric_limits<double>::infinity(), 0, error.what()});
  }
  return result;
}

std::vector<OpTiming> benchmark_ops(const DeviceOptions& device, std::string_view op,
                                    const Cancellation* cancellation) {
  return guarded([&] { return time_ops(*open_device(device), op, cancellation); });
}

int run_device_helper() {
  serve_one_job(run_any_job);
  return 0;
}

}  // namespace fluister
