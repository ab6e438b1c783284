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

// The benchmark has random weights, so it cannot merge frames. This factor estimates what merging saves on cpu.
constexpr double kEncodeTimeWithMerging = 0.8;

constexpr std::uint64_t kMinMemoryForTests = 1'000'000'000;

// Returns the files that change when a library or driver is installed. They are watched for a device that did not
// report which libraries it loaded.
std::vector<std::string> system_files_to_watch(const ForeignDevice& device) {
  std::vector<std::string> watched_files = driver_lists();
  watched_files.insert(watched_files.end(), {library_list(), device.file.string()});
  return watched_files;
}

void keep_best(const BenchmarkResult& result, BenchmarkResult& best) {
  best.encode_seconds = std::min(best.encode_seconds, result.encode_seconds);
  best.decode_seconds = std::min(best.decode_seconds, result.decode_seconds);
}

// Returns the device for the encoder or the decoder. The first GPU has two names, such as "vulkan" and "vulkan:0". They
// are reduced to one here, so that the GPU is not opened twice.
std::string name_for(const std::string& override_name, const ModelOptions& options) {
  const std::string& name = override_name.empty() ? options.device.name : override_name;
  return is_gpu_api(name) && name.ends_with(":0") ? name.substr(0, name.find(':')) : name;
}

std::string decoder_for(const ModelOptions& options, const ModelProfile& model) {
  const std::string& name = options.device.name;
  const bool decodes_on_cpu =
      options.decoder_device.empty() && (only_encodes(name) || (model.is_conformer && is_gpu_for_conformers(name)));
  return decodes_on_cpu ? std::string(kOwnDevice) : name_for(options.decoder_device, options);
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

// A Conformer block has as many weights as two of Whisper's encoder blocks. The small decoder stands for the
// transducer.
ModelProfile conformer_profile(int width, int layers) {
  const int heads = width / kDefaultHeadSize;
  return {.dimensions = {.vocabulary_size = 1024,
                         .mel_bins = 80,
                         .encoder = {1500, width, heads, 2 * layers},
                         .decoder = {448, width, heads, 1}},
          .is_conformer = true};
}

DeviceSelector::DeviceSelector(const ModelOptions& options, const ModelProfile& model)
    : options_(options),
      model_(model),
      encoder_(name_for(options.encoder_device, options)),
      decoder_(decoder_for(options, model)),
      cpu_encode_time_(
          model.merging == Merging::on && options.device.precision != Precision::float32 ? kEncodeTimeWithMerging : 1),
      cache_(options.cache_folder.value_or(default_cache_folder()), options.device, model.dimensions) {
  check_options();
  if (!is_automatic()) return;
  // Switching devices holds the model in memory twice for a while, and so does using two devices.
  if (options.max_memory != 0) {
    say(options.on_trace, "auto: with a memory limit, only cpu is used");
    return;
  }
  needs_ = needs_of(model.dimensions);
  for (const ForeignDevice& device : foreign_devices()) {
    if (!model.is_conformer || is_gpu_for_conformers(device.name)) add_candidate(device);
  }
  if (!options.retest_devices) note_constraints();
}

void DeviceSelector::note_constraints() const {
  if (choose(needs_) != choose({needs_.whole_model, needs_.encoder})) {
    say(options_.on_note, "Too little memory is free for the fastest choice of devices.");
  }
  if (encoder_ == kAutomaticDevice && options_.cpu_share.value_or(1) < 1 &&
      best() == Assignment{std::string(kOwnDevice)}) {
    say(options_.on_note,
        "No GPU is known to work and to have enough memory, so cpu encodes more than the requested share.");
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
  // With a memory limit, "auto" means cpu, so a second device can only have been named by the user.
  if (options_.max_memory != 0 && !best().side.empty()) {
    fail(ErrorKind::invalid_argument,
         "A memory limit cannot be enforced with two devices. Use one device for both the encoder and the decoder.");
  }
}

DeviceOptions DeviceSelector::options_for(const std::string& device) const {
  DeviceOptions named = options_.device;
  named.name = device;
  named.allows_software = named.allows_software && (device == encoder_ || device == decoder_);
  if (!takes_settings(device) || (device != encoder_ && device != decoder_)) named.settings.clear();
  // cpu has no 16-bit float kernels, so such a precision is meant for the other named device.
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
  report(candidate, options_.on_note);
  if (candidate.result && candidate.result->has_next) add_candidate({next_gpu_name(device.name)});
}

void DeviceSelector::report(const Candidate& candidate, const Listener& on_fault) const {
  const std::string& name = candidate.device.name;
  if (!candidate.result) return say(options_.on_trace, "auto: {} has not been tested yet", name);
  const TestResult& result = *candidate.result;
  if (result.kind == TestResult::Kind::absent)
    return say(options_.on_trace, "auto: skipping {}: {}", name, result.reason);
  if (result.kind == TestResult::Kind::faulty) {
    return say(on_fault, "Not using {}: {} --retest-devices tests it again.", name, result.reason);
  }
  say(options_.on_trace, "auto: {} encodes {:.2f} and decodes {:.2f} times as fast as cpu", name, result.encode_speed,
      result.decode_speed);
}

// Returns cpu and each device that passed its test. Times are relative to the time that cpu takes to encode a window.
std::vector<DeviceCosts> DeviceSelector::device_costs() const {
  std::vector<DeviceCosts> costs = {{std::string(kOwnDevice), cpu_encode_time_, 1}};
  const auto is_correct = [](const Candidate& candidate) {
    return candidate.result && candidate.result->kind == TestResult::Kind::correct;
  };
  for (const Candidate& candidate : candidates_) {
    if (is_correct(candidate)) costs.front().decode_time = candidate.result->cpu_decode_time;
  }
  for (const Candidate& candidate : candidates_) {
    if (!is_correct(candidate)) continue;
    const TestResult& result = *candidate.result;
    const double decode_time = model_.is_conformer ? kNever : costs.front().decode_time / result.decode_speed;
    costs.push_back({candidate.device.name, 1 / result.encode_speed, decode_time, result.is_gpu, result.shares_memory,
                     result.memory, result.value_bytes});
  }
  return costs;
}

Assignment DeviceSelector::choose(const MemoryNeeds& needs) const {
  const std::vector<DeviceCosts> all = device_costs();
  if (encoder_ == kAutomaticDevice && decoder_ == kAutomaticDevice && !options_.cpu_share)
    return assign_by_speed(all, needs);
  const auto pick = [&](const std::string& named, double DeviceCosts::*time) {
    return named == kAutomaticDevice ? fastest_at(time, all, needs).name : named;
  };
  std::string encoder = pick(encoder_, &DeviceCosts::encode_time);
  std::string decoder = pick(decoder_, &DeviceCosts::decode_time);
  if (!options_.cpu_share) return assign_by_name(encoder, decoder, 0);

  // The user asked cpu to share the encoding, so exactly one other device is used, even if it is slower.
  const DeviceCosts* gpu = fastest_gpu(all, needs);
  if (encoder_ == kAutomaticDevice && decoder != kOwnDevice) encoder = decoder;
  if (encoder_ == kAutomaticDevice && decoder == kOwnDevice && gpu != nullptr) encoder = gpu->name;
  if (decoder_ == kAutomaticDevice && decoder != encoder && encoder != kOwnDevice) decoder = kOwnDevice;
  return assign_by_name(encoder, decoder, *options_.cpu_share);
}

// OpenCL is not tested if Vulkan works, because it drives the same GPUs and takes far longer to test.
bool DeviceSelector::needs_test(const Candidate& candidate) const {
  const auto is_good_vulkan = [](const Candidate& other) {
    return other.device.name.starts_with(kVulkan) && other.result && other.result->kind == TestResult::Kind::correct;
  };
  return !candidate.result && (!candidate.device.name.starts_with(kOpenCl) ||
                               std::none_of(candidates_.begin(), candidates_.end(), is_good_vulkan));
}

void DeviceSelector::check_test_preconditions() const {
  const FreeMemory free = free_memory();
  for (const std::optional<std::uint64_t>& bytes : {free.container, free.system}) {
    if (bytes && *bytes < kMinMemoryForTests) fail(ErrorKind::out_of_memory, "Less than 1 GB of memory is free.");
  }
  // If the results could not be cached, every run would repeat the tests.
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
      say(options_.on_note, "Could not test {} in this run. {}", subject, error.what());
      return false;
    }
  };
  if (attempt("other devices", [&] { check_test_preconditions(); })) {
    say(options_.on_note, "Testing which device is fastest for this model size. Later runs reuse the result.");
    for (Candidate& candidate : candidates_) {
      if (needs_test(candidate)) attempt(candidate.device.name, [&] { test_candidate(candidate); });
    }
  }
  std::erase_if(candidates_, [](const Candidate& candidate) { return !candidate.result; });
  note_constraints();
}

void DeviceSelector::test_candidate(Candidate& candidate) {
  std::vector<std::string> watched_files = system_files_to_watch(candidate.device);
  candidate.result = measure(candidate.device, watched_files);
  report(candidate, options_.on_warning);
  cache_.store(candidate.device, *candidate.result, watched_files);
  if (candidate.result->has_next) add_candidate({next_gpu_name(candidate.device.name)});
}

// Benchmarks `device` against cpu. Throws for a failure that is not the device's fault, such as a lack of memory.
TestResult DeviceSelector::measure(const ForeignDevice& device, std::vector<std::string>& watched_files) {
  TestResult result = {TestResult::Kind::correct};
  const auto may_win = [&] { return result.is_gpu || std::max(result.encode_speed, result.decode_speed) > kMinGain; };
  // Other work on the machine can only make a timing slower, so the best of two rounds counts.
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
      // These folders are recreated at each boot, after which there may be a GPU, or permission to use one.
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
    // Without a helper the list may be empty, because this process may have loaded the libraries earlier.
    if (own.libraries.empty()) continue;
    watched_files = driver_lists();
    watched_files.push_back(device.file.string());
    watched_files.insert(watched_files.end(), own.libraries.begin(), own.libraries.end());
  }
  return result;
}

BenchmarkResult DeviceSelector::run_benchmark(const ForeignDevice& device, std::optional<DeviceInfo>& started) const {
  DeviceJob job = {.kind = DeviceJob::Kind::benchmark,
                   .device = options_for(device.name),
                   .dimensions = model_.dimensions,
                   .tests_conformer_ops = model_.is_conformer && device.name != kOwnDevice};
  job.device.allows_software = false;
  job.device.settings.clear();
  BenchmarkResult result;
  const Overloaded listen = {
      [&](const DeviceInfo& info) { started = info; },
      [&](const BenchmarkResult& found) { result = found; },
      [](const auto&) {},
  };
  // Without a helper, a crash takes this process down. This entry then makes the next run skip the device.
  const auto leave_crash_marker = [&] {
    if (device.name == kOwnDevice) return;
    if (!job.device.helper.empty()) {
      say(options_.on_note, "No helper can be started, so {} is tested in this process.", device.name);
    }
    cache_.store(device, {TestResult::Kind::faulty, "The program crashed or was stopped while it tested this device."},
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
  // Also drop the untested devices, because they may be the same failing GPU under another API.
  std::erase_if(candidates_,
                [&](const Candidate& candidate) { return candidate.device.name == device || !candidate.result; });
}

void DeviceSelector::expect_as_tested(const DeviceInfo& device) const {
  for (const auto& [candidate, result] : candidates_) {
    if (candidate.name != device.name || !result || !may_retire(device.name) || result->hardware == device.hardware)
      continue;
    fail(ErrorKind::device, "The device is now {}, but {} was tested.", device.hardware, result->hardware);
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
                                                    Merging model_merging) {
  return std::make_unique<DeviceSelector>(options, ModelProfile{dimensions, model_merging});
}

}  // namespace fluister
