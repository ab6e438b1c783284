#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <set>

#include "backends/checks/op_cases.h"
#include "backends/checks/self_check.h"
#include "backends/devices.h"
#include "base/best_seconds.h"
#include "base/errors.h"
#include "base/system.h"
#include "selection/jobs.h"
#include "whisper/formats/random_weights.h"
#include "whisper/forward/batch_size.h"
#include "whisper/forward/network.h"

namespace fluister {
namespace {

constexpr int kDecoderLayers = 2;
constexpr int kWindows = 2;
// The mean number of decoder steps for one window with five beams, measured on audiobooks.
constexpr int kStepsPerWindow = 83;
constexpr int kPosition = 24;
constexpr Repetitions kRepetitions = {.least_runs = 2, .least_seconds = 0.15};

// Returns a model with random weights that is as wide as the real one, but has few layers. The vocabulary shrinks with
// the decoder, so that each op keeps its share of the time.
WhisperCheckpoint shallow_model(Dimensions dimensions) {
  const int layers = std::min(kDecoderLayers, dimensions.decoder.layers);
  dimensions.vocabulary_size = dimensions.vocabulary_size * layers / dimensions.decoder.layers;
  dimensions.decoder.layers = layers;
  dimensions.encoder.layers = 1;
  return {{.tensors = random_weights(dimensions, 1)}, dimensions};
}

BenchmarkResult time_graphs(Device& device, const Dimensions& dimensions, const JobListener& send,
                            const Cancellation* cancellation) {
  TimingSheet unused;
  const Caller caller = {unused, cancellation};
  PreparedParts parts;
  send(JobStep{"load"});
  const WhisperCheckpoint shallow = shallow_model(dimensions);
  Network network(shallow, device, parts, cancellation);

  const double timeout_factor = timeout_factor_for(device.info());
  send(JobStep{.subject = "encode", .timeout_factor = timeout_factor});
  std::span<const float> features;
  const double encode = best_seconds(kRepetitions, [&] {
    features = network.encode({{}, dimensions.encoder.positions}, caller);
  });
  const auto encoder_work = [&](const Dimensions& shape) {
    return ModelCosts(shape, device.value_sizes()).encode(shape.encoder.positions).multiply_adds;
  };
  const double encode_seconds = encode * encoder_work(dimensions) / encoder_work(shallow.dimensions);
  if (only_encodes(device.info().name)) return {encode_seconds, std::numeric_limits<double>::infinity()};

  send(JobStep{.subject = "decode", .timeout_factor = timeout_factor});
  std::array<KvCaches, kWindows> caches;
  for (KvCaches& window : caches) window = network.make_caches(kHypothesesPerBatchSlot);
  network.project(features, caches[1], caller);
  const double project = best_seconds(kRepetitions, [&] { network.project(features, caches[0], caller); });

  Buffer logits;
  DecoderRows rows;
  const std::array<WindowRows, kWindows> windows = {{{&rows, &caches[0]}, {&rows, &caches[1]}}};
  for (int position = 0; position < std::min(kPosition, dimensions.decoder.positions / 2); ++position) {
    rows = unforked_beam_rows(kHypothesesPerBatchSlot, position, 0);
    network.decode(windows, logits, caller);
  }
  const double step = best_seconds(kRepetitions, [&] { network.decode(windows, logits, caller); });
  return {encode_seconds, (project + step * kStepsPerWindow / kWindows) * dimensions.decoder.layers /
                              shallow.dimensions.decoder.layers};
}

}  // namespace

void run_benchmark_job(const DeviceJob& job, const JobListener& send, const Cancellation* cancellation) {
  const std::set<std::string> earlier = loaded_libraries();
  const std::unique_ptr<Device> device = start_device(job, send);
  const DeviceInfo& info = device->info();
  // A float32 library loses to our int8 kernels on the same cores, so do not spend seconds on measuring it.
  if (!job.device.precision && info.precision == Precision::float32 && info.kind == DeviceKind::cpu) {
    fail(ErrorKind::device, "{} computes at float32 on this CPU, which is slower than cpu at int8.", info.name);
  }
  send(info);
  self_check(*device);

  std::vector<OpCase> cases = short_encoder_cases(rounding_of(*device));
  if (!only_encodes(info.name)) {
    std::ranges::move(short_decoder_cases(rounding_of(*device)), std::back_inserter(cases));
  }
  std::ranges::move(merging_cases(*device), std::back_inserter(cases));
  if (job.tests_conformer_ops) std::ranges::move(conformer_cases(*device), std::back_inserter(cases));
  for (const OpCase& one : cases) {
    send(JobStep{one.op, one.name, 0, timeout_factor_for(info)});
    const Deviation deviation = one.check(*device, cancellation);
    if (deviation.acceptable()) continue;
    fail(ErrorKind::device,
         "{} computes wrongly: {} ({}) is off by {:.2g}, where {:.2g} is allowed. Please report what 'fluister verify' "
         "prints.",
         info.name, one.op, one.name, deviation.error, deviation.allowed);
  }

  BenchmarkResult result = time_graphs(*device, job.dimensions, send, cancellation);
  for (const std::string& path : loaded_libraries()) {
    if (!earlier.contains(path)) result.libraries.push_back(path);
  }
  send(result);
}

}  // namespace fluister
