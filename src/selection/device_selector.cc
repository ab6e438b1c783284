#include "selection/device_selector.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/free_memory.h"
#include "base/overloaded.h"
#include "base/system.h"
#include "whisper/forward/batch_size.h"

namespace fluister {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// A trial's weights are random, so it has no frames to merge.
constexpr double kEncodeTimeWithMerging = 0.8;

constexpr std::uint64_t kMinMemoryForTests = 1'000'000'000;

// For a device that did not say which libraries it loads: what changes when one is installed.
std::vector<std::string> system_files_to_watch(const ForeignDevice& device) {
  std::vector<std::string> watched_files = driver_lists();
  watched_files.insert(watched_files.end(), {library_list(), device.file.string()});
  return watched_files;
}

void keep_best(const BenchmarkResult& result, BenchmarkResult& best) {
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
  MemoryNeeds needs = {costs.fixed_memory() + costs.window_memory(kHypothesesPerBatchSlot), costs.encoder_memory()};
  const FreeMemory free = free_memory();
  for (const std::optional<std::uint64_t>& bytes : {free.container, free.system}) {
    if (bytes && (!needs.free || static_cast<double>(*bytes) < *needs.free)) needs.free = static_cast<double>(*bytes);
  }
  return needs;
}

}  // namespace

DeviceSelector::DeviceSelector(const ModelOptions& options, const Dimensions& dimensions, Merging of_the_model)
    : options_(options),
      encoder_(name_for(options.encoder_device, options)),
      decoder_(decoder_for(options)),
      dimensions_(dimensions),
      cpu_encode_time_(
          of_the_model == Merging::on && options.device.precision != Precision::float32 ? kEncodeTimeWithMerging : 1),
      cache_(options.cache_folder.value_or(default_cache_folder()), options.device, dimensions) {
  check_options();
  if (!is_ours()) return;
  // A move holds the model twice for a while, and so does each graph on another device.
  if (options.max_memory != 0) {
    say(options.on_trace, "auto: with a limit on memory, only cpu is used");
    return;
  }
  needs_ = needs_of(dimensions);
  for (const ForeignDevice& device : foreign_devices()) add_candidate(device);
  if (!options.retest_devices) explain();
}

void DeviceSelector::explain() const {
  if (choose(needs_) != choose({needs_.whole_model, needs_.encoder})) {
    say(options_.on_note, "Too little memory is free for the fastest choice of devices.");
  }
  if (encoder_ == kAutomaticDevice && options_.cpu_share.value_or(1) < 1 &&
      best() == Assignment{std::string(kOwnDevice)}) {
    say(options_.on_note, "No GPU is known to work and to have room, so cpu has more than its share.");
  }
}

void DeviceSelector::check_options() const {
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

DeviceOptions DeviceSelector::options_for(const std::string& device) const {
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

void DeviceSelector::add_candidate(const ForeignDevice& device) {
  if (options_.retest_devices) cache_.forget(device);
  const Candidate& candidate =
      candidates_.emplace_back(Candidate{device, options_.retest_devices ? std::nullopt : cache_.find(device)});
  report(candidate, options_.on_trace, options_.on_note);
  if (candidate.result && candidate.result->has_next) add_candidate({next_gpu_name(device.name)});
}

void DeviceSelector::report(const Candidate& candidate, const Listener& on_absence, const Listener& on_fault) const {
  const std::string& name = candidate.device.name;
  if (!candidate.result) return say(options_.on_trace, "auto: {} has not been tested yet", name);
  const TestResult& result = *candidate.result;
  if (result.kind == TestResult::Kind::absent) return say(on_absence, "Left out {}: {}", name, result.reason);
  if (result.kind == TestResult::Kind::faulty) {
    return say(on_fault, "Not using {}: {} --retest-devices tests it again.", name, result.reason);
  }
  say(options_.on_trace, "auto: {} encodes {:.2f} and decodes {:.2f} times as fast as cpu", name, result.encode_speed,
      result.decode_speed);
}

// In cpu's time for encoding a window.
std::vector<Contender> DeviceSelector::contenders() const {
  std::vector<Contender> contenders = {{std::string(kOwnDevice), cpu_encode_time_, 1}};
  const auto is_correct = [](const Candidate& candidate) {
    return candidate.result && candidate.result->kind == TestResult::Kind::correct;
  };
  for (const Candidate& candidate : candidates_) {
    if (is_correct(candidate)) contenders.front().decode_time = candidate.result->cpu_decode_time;
  }
  for (const Candidate& candidate : candidates_) {
    if (!is_correct(candidate)) continue;
    const TestResult& result = *candidate.result;
    contenders.push_back({candidate.device.name, 1 / result.encode_speed,
                          contenders.front().decode_time / result.decode_speed, result.is_gpu, result.shares_memory,
                          result.memory, result.value_bytes});
  }
  return contenders;
}

Assignment DeviceSelector::choose(const MemoryNeeds& needs) const {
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
bool DeviceSelector::needs_test(const Candidate& candidate) const {
  const auto is_good_vulkan = [](const Candidate& other) {
    return other.device.name.starts_with(kVulkan) && other.result && other.result->kind == TestResult::Kind::correct;
  };
  return !candidate.result && (!candidate.device.name.starts_with(kOpenCl) ||
                               std::none_of(candidates_.begin(), candidates_.end(), is_good_vulkan));
}

void DeviceSelector::expect_good_conditions() const {
  const FreeMemory free = free_memory();
  for (const std::optional<std::uint64_t>& bytes : {free.container, free.system}) {
    if (bytes && *bytes < kMinMemoryForTests) fail(ErrorKind::out_of_memory, "Less than 1 GB of memory is free.");
  }
  // Or else every run would pay for the tests.
  if (!options_.retest_devices) cache_.expect_writable();
}

bool DeviceSelector::has_untested_devices() const {
  return std::any_of(candidates_.begin(), candidates_.end(),
                     [this](const Candidate& candidate) { return needs_test(candidate); });
}

void DeviceSelector::test_devices() {
  if (!has_untested_devices()) return;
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
    for (Candidate& candidate : candidates_) {
      if (needs_test(candidate)) attempt(candidate.device.name, [&] { test_candidate(candidate); });
    }
  }
  std::erase_if(candidates_, [](const Candidate& candidate) { return !candidate.result; });
  explain();
}

void DeviceSelector::test_candidate(Candidate& candidate) {
  std::vector<std::string> watched_files = system_files_to_watch(candidate.device);
  candidate.result = measure(candidate.device, watched_files);
  report(candidate, options_.on_note, options_.on_warning);
  cache_.keep(candidate.device, *candidate.result, watched_files);
  if (candidate.result->has_next) add_candidate({next_gpu_name(candidate.device.name)});
}

// Throws for what says nothing about the device, such as a lack of memory.
TestResult DeviceSelector::measure(const ForeignDevice& device, std::vector<std::string>& watched_files) {
  TestResult result = {TestResult::Kind::correct};
  const auto may_win = [&] { return result.is_gpu || std::max(result.encode_speed, result.decode_speed) > kMinGain; };
  // Other work on the machine can only slow a timing, so the best of two counts.
  BenchmarkResult own_best = {kNever, kNever};
  BenchmarkResult cpu_best = own_best;
  for (int round = 0; round < 2 && (round == 0 || may_win()); ++round) {
    BenchmarkResult own;
    std::optional<DeviceInfo> started;
    try {
      own = run_benchmark(device, started);
    } catch (const HelperLost& error) {
      if (error.kind() != ErrorKind::device) throw;
      return {.kind = TestResult::Kind::faulty, .reason = error.what(), .has_next = started && started->has_next};
    } catch (const Error& error) {
      cache_.forget(device);
      if (error.kind() != ErrorKind::device) throw;
      // This one is made anew at each boot, after which there may be a GPU, or the right to use it.
      if (!started) watched_files.insert(watched_files.end(), {"/dev/dri", "/dev/accel"});
      return {.kind = started ? TestResult::Kind::faulty : TestResult::Kind::absent,
              .reason = error.what(),
              .has_next = started && started->has_next};
    }
    cache_.forget(device);
    result.hardware = started->hardware;
    result.is_gpu = started->kind != DeviceKind::cpu;
    result.value_bytes = value_bytes_at(started->precision);
    result.shares_memory = started->shares_memory;
    result.memory = started->memory;
    result.has_next = started->has_next;
    keep_best(own, own_best);
    keep_best(run_benchmark({std::string(kOwnDevice)}, started), cpu_best);
    result.encode_speed = cpu_best.encode_seconds / own_best.encode_seconds;
    result.decode_speed = cpu_best.decode_seconds / own_best.decode_seconds;
    result.cpu_decode_time = cpu_best.decode_seconds / cpu_best.encode_seconds;
    // In this process, they may all have been loaded before.
    if (own.libraries.empty()) continue;
    watched_files = driver_lists();
    watched_files.push_back(device.file.string());
    watched_files.insert(watched_files.end(), own.libraries.begin(), own.libraries.end());
  }
  return result;
}

BenchmarkResult DeviceSelector::run_benchmark(const ForeignDevice& device, std::optional<DeviceInfo>& started) const {
  DeviceJob job = {.kind = DeviceJob::Kind::benchmark, .device = options_for(device.name), .dimensions = dimensions_};
  job.device.allows_software = false;
  job.device.settings.clear();
  BenchmarkResult result;
  const Overloaded listen = {
      [&](const DeviceInfo& info) { started = info; },
      [&](const BenchmarkResult& found) { result = found; },
      [](const auto&) {},
  };
  // If the process does not survive, this is what the next one finds.
  const auto leave_crash_marker = [&] {
    if (device.name == kOwnDevice) return;
    if (!job.device.helper.empty()) {
      say(options_.on_note, "No helper can be started, so {} is tested in this process.", device.name);
    }
    cache_.keep(device, {TestResult::Kind::faulty, "The program crashed or was stopped while it tested this device."},
                system_files_to_watch(device));
  };
  run_isolated(
      job, run_benchmark_job, [&](const JobMessage& message) { std::visit(listen, message); }, options_.cancellation,
      leave_crash_marker);
  return result;
}

bool DeviceSelector::may_retire(const std::string& device) const {
  return device != encoder_ && device != decoder_ && device != kOwnDevice;
}

void DeviceSelector::retire(const std::string& device) {
  // This is no time to test others, which may be the same failing GPU.
  std::erase_if(candidates_,
                [&](const Candidate& candidate) { return candidate.device.name == device || !candidate.result; });
}

void DeviceSelector::expect_as_tested(const DeviceInfo& device) const {
  for (const auto& [candidate, result] : candidates_) {
    if (candidate.name != device.name || !result || !may_retire(device.name) || result->hardware == device.hardware)
      continue;
    fail(ErrorKind::device, "It is now {}, but {} was tested.", device.hardware, result->hardware);
  }
}

void DeviceSelector::forget(const std::string& device) const {
  ForeignDevice known = {device};
  for (const ForeignDevice& one : foreign_devices()) {
    if (one.name == device) known = one;
  }
  cache_.forget(known);
}

std::unique_ptr<DeviceChooser> make_device_selector(const ModelOptions& options, const Dimensions& dimensions,
                                                    Merging of_the_model) {
  return std::make_unique<DeviceSelector>(options, dimensions, of_the_model);
}

}  // namespace fluister
