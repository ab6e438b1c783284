#include "backends/gpu/tuner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "backends/checks/op_cases.h"
#include "backends/checks/op_trials.h"
#include "backends/checks/sampler.h"
#include "base/best_seconds.h"
#include "base/errors.h"
#include "base/sorting.h"

namespace fluister::gpu {
namespace {

constexpr int kHeads = 8;
constexpr int kWidth = kHeads * kHeadSize;
constexpr int kMinRows = 128;
constexpr int kMaxRows = 1536;
constexpr int kWindows = 2;
// Long enough that the GPU's speed matters more than the overhead of a submission.
constexpr double kSecondsOfRun = 0.01;
constexpr Repetitions kTiming = {.least_runs = 2, .least_seconds = 0.05};
// The initial guess of the speed. It only has to keep a slow GPU's submissions short.
constexpr double kSlowSpeed = 2e9;
// A software driver does not block the display and is never reset, so its submissions can be longer.
constexpr double kSecondsOfSoftwareSubmission = 0.25;
constexpr int kProducts = 4;
constexpr int kMaxLayers = 16;
constexpr double kMatmulsInSample = 3;

struct Size {
  int rows;
  int layers;

  double work() const { return static_cast<double>(rows) * layers * kProducts * kWidth * kWidth; }
};

// Ends the graph by taking a single row, so that the timing measures the kernels and not the copy to the host.
Trial one_row_of(Device& device, GraphBuilder& g, Value result, int rows) {
  g.take_rows(result);
  Trial trial(device, g.finish(), 1);
  trial.input = Sampler().values(rows * kWidth);
  trial.taken = {0};
  return trial;
}

Value add_products(GraphBuilder& g, Value x) {
  const Affine weights = Sampler().affine(kWidth, kWidth);
  for (int pair = 0; pair < kProducts / 2; ++pair) {
    x = g.linear(g.linear(x, weights, {.activation = Activation::gelu}), weights, {.residual = x});
  }
  return x;
}

Trial products_workload(Device& device, Size size) {
  GraphBuilder g;
  Value x = g.input({size.rows, kWidth});
  for (int layer = 0; layer < size.layers; ++layer) x = add_products(g, x);
  return one_row_of(device, g, x, size.rows);
}

Trial attention_workload(Device& device, Size size) {
  GraphBuilder g;
  const Value frames = g.input({size.rows, kWidth});
  Value x = frames;
  for (int layer = 0; layer < size.layers; ++layer) x = g.attention({x, KeysAndValues{frames, frames}});
  return one_row_of(device, g, g.linear(x, Sampler().affine(kHeadSize, kWidth)), size.rows);
}

Trial step_workload(Device& device, Size size) {
  const int slots = size.rows;
  GraphBuilder g;
  Value x = g.input({kWindows * kRowsOfStep, kWidth});
  for (int layer = 0; layer <= size.layers; ++layer) {
    x = g.attention({add_products(g, add_products(g, x)), CacheLayer{CacheRole::cross, kTrialLayer}});
  }
  Trial trial = one_row_of(device, g, x, kWindows * kRowsOfStep);
  for (int window = 0; window < kWindows; ++window) {
    Cache& cache = *trial.caches.emplace_back(make_trial_cache(device, CacheRole::cross, kHeads, slots));
    store_trial(device, cache, Sampler().values(slots * kWidth)).run();
    trial.groups.push_back({.rows = kRowsOfStep, .cross = &cache});
  }
  return trial;
}

double seconds_of(Trial trial) {
  return best_seconds(kTiming, [&] { trial.run(); });
}

struct Kind {
  const char* key;
  Variant Tuning::*choice;
  std::string Settings::*named;
  std::vector<Variant> (*variants)(const Abilities&);
  Trial (*workload)(Device&, Size);
  // Small correctness checks with irregular shapes. Together they use every kernel of this kind.
  std::array<Trial (*)(Device&), 2> samples;
};

constexpr std::array<Kind, 3> kKinds = {{
    {"products", &Tuning::products, &Settings::products, product_variants, products_workload, {[](Device& on) {
       return two_layers_trial(on, kMinRows + 3);
     }}},
    {"attention", &Tuning::attention, &Settings::attention, attention_variants, attention_workload, {[](Device& on) {
       return attention_and_layer_trial(on, 70);
     }}},
    {"steps",
     &Tuning::steps,
     &Settings::steps,
     step_variants,
     step_workload,
     {[](Device& on) { return two_layers_trial(on, 7); }, six_windows_trial}},
}};

class Tuner {
 public:
  Tuner(Device& device, Context& context, VariantLog& log)
      : device_(device), log_(log), tuning_(context.tuning), gpu_(context.driver->abilities()) {
    for (const Kind& kind : kKinds) tuning_.*kind.choice = kind.variants(gpu_).front();
    tuning_.multiply_adds_per_second = kSlowSpeed;
  }

  bool choose(const Kind& kind, const std::string& name) {
    const std::vector<Variant> variants = kind.variants(gpu_);
    const auto found = std::find_if(variants.begin(), variants.end(), [&](const Variant& v) { return v.name == name; });
    if (found != variants.end()) tuning_.*kind.choice = *found;
    return found != variants.end();
  }

  bool recall(const std::string& text) {
    std::istringstream words(text);
    std::string name;
    for (const Kind& kind : kKinds) {
      if (!(words >> name) || !choose(kind, name)) return false;
    }
    std::uint64_t speed = 0;
    if (!(words >> speed)) return false;
    tuning_.multiply_adds_per_second = static_cast<double>(speed);
    std::getline(words >> std::ws, rejected_);
    return true;
  }

  std::string memory() const {
    return fmt::format("{} {} {} {:.0f} {}", tuning_.products.name, tuning_.attention.name, tuning_.steps.name,
                       tuning_.multiply_adds_per_second, rejected_);
  }

  // Measures repeatedly while the workload grows, because a small workload leaves a fast GPU mostly idle.
  void measure_speed() {
    for (double earlier = 0; size_for_timing().work() > 2 * earlier;) {
      const Size size = size_for_timing();
      earlier = size.work();
      tuning_.multiply_adds_per_second = size.work() / seconds_of(products_workload(device_, size));
    }
  }

  // The first estimate comes from the simplest matmul variant that has not failed.
  void estimate_speed() {
    const Kind& products = kKinds.front();
    for (const Variant& variant : products.variants(gpu_)) {
      tuning_.products = variant;
      if (!log_.has_failed(label_of(products))) return try_choice(products, [&] { measure_speed(); });
    }
  }

  // Returns false if no variant computes correctly.
  bool choose_fastest(const Kind& kind) {
    const Size size = size_for_timing();
    Variant& choice = tuning_.*kind.choice;
    Variant best = choice;
    double least = std::numeric_limits<double>::infinity();
    std::vector<Variant> variants = kind.variants(gpu_);
    sort_stably(variants, [](const Variant& variant) { return !variant.is_promising; });
    for (const Variant& variant : variants) {
      if (!variant.is_promising && std::isfinite(least)) continue;
      choice = variant;
      if (const double seconds = time_if_correct(kind, size); seconds < least) {
        least = seconds;
        best = variant;
      }
    }
    choice = best;
    return std::isfinite(least);
  }

  const std::string& rejected() const { return rejected_; }

 private:
  Size size_for_timing() const {
    const double rows = kSecondsOfRun * tuning_.multiply_adds_per_second / Size{1, 1}.work();
    return {round_up(static_cast<int>(std::clamp<double>(rows, kMinRows, kMaxRows)), kMinRows),
            static_cast<int>(std::clamp<double>(rows / kMaxRows, 1, kMaxLayers))};
  }

  std::string label_of(const Kind& kind) const { return fmt::format("{}={}", kind.key, (tuning_.*kind.choice).name); }

  // Runs `action` with the present variant of `kind`. Some drivers reject a kernel that needs many registers, and some
  // crash or reset the GPU.
  template <typename Action>
  void try_choice(const Kind& kind, const Action& action) {
    log_.begin(label_of(kind));
    try {
      action();
    } catch (const Error& error) {
      log_.end();
      if (error.kind() != ErrorKind::device) throw;
      log_.fail(label_of(kind), error.what());
      throw VariantFailed();
    }
    log_.end();
  }

  // Returns infinity for a variant that has failed or is wrong. Some drivers compute float16 wrongly.
  double time_if_correct(const Kind& kind, Size size) {
    const auto is_correct = [&](Trial (*prepare)(Device&)) {
      const Judge judge = evenly_within(kMatmulsInSample * product_error(Precision::int8, kWidth));
      return prepare == nullptr || OpCase{.prepare = prepare, .judge = judge}.check(device_).acceptable();
    };
    double seconds = std::numeric_limits<double>::infinity();
    if (!log_.has_failed(label_of(kind))) {
      try_choice(kind, [&] {
        if (std::ranges::all_of(kind.samples, is_correct)) seconds = seconds_of(kind.workload(device_, size));
      });
    }
    if (!std::isfinite(seconds)) rejected_ += (rejected_.empty() ? "" : " ") + label_of(kind);
    return seconds;
  }

  Device& device_;
  VariantLog& log_;
  Tuning& tuning_;
  const Abilities& gpu_;
  std::string rejected_;
};

}  // namespace

std::map<std::string, std::vector<std::string>> variant_names(const Abilities& gpu) {
  std::map<std::string, std::vector<std::string>> names;
  for (const Kind& kind : kKinds) {
    for (const Variant& variant : kind.variants(gpu)) names[kind.key].push_back(variant.name);
  }
  return names;
}

Findings tune(Device& device, Context& context, const Settings& settings, const KeptFiles& files, VariantLog& log) {
  Tuner tuner(device, context, log);
  if (device.info().kind == DeviceKind::software_gpu && !settings.multiply_adds_per_second) {
    context.tuning.seconds_of_submission = kSecondsOfSoftwareSubmission;
  }
  std::string file = fmt::format("tuning_{:.0f}_{}_{:d}", settings.multiply_adds_per_second.value_or(0),
                                 settings.largest_matrix.value_or(0), settings.stages_copies);
  for (const Kind& kind : kKinds) {
    const std::string& name = settings.*kind.named;
    file += '_' + name;
    if (name.empty() || tuner.choose(kind, name)) continue;
    fail(ErrorKind::invalid_argument, "{} has no {} variant '{}'. Choose from: {}.", device.info().name, kind.key, name,
         fmt::join(variant_names(context.driver->abilities())[kind.key], ", "));
  }
  if (tuner.recall(files.find(file))) return {tuner.rejected()};

  const FileHandle lock = files.lock();
  // Another process may have done the work meanwhile.
  if (tuner.recall(files.find(file))) return {tuner.rejected()};
  log.open(files);

  if (settings.multiply_adds_per_second) {
    context.tuning.multiply_adds_per_second = *settings.multiply_adds_per_second;
  } else {
    settings.products.empty() ? tuner.estimate_speed() : tuner.measure_speed();
  }
  for (const Kind& kind : kKinds) {
    if (!(settings.*kind.named).empty() || tuner.choose_fastest(kind)) continue;
    return {
        tuner.rejected(),
        fmt::format(
            "{} fails or computes wrongly with every variant of {}. Update its driver, or choose another device. {}",
            device.info().name, kind.key, log.last_failure())};
  }
  if (settings.products.empty() && !settings.multiply_adds_per_second) tuner.measure_speed();
  files.keep(file, tuner.memory());
  return {tuner.rejected()};
}

}  // namespace fluister::gpu
