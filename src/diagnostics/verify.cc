#include "diagnostics/verify.h"

#include <functional>
#include <limits>
#include <optional>

#include "audio/built_in_clips.h"
#include "backends/checks/op_cases.h"
#include "backends/devices.h"
#include "base/errors.h"
#include "base/guarded.h"
#include "diagnostics/format_cases.h"
#include "diagnostics/graph_checks.h"
#include "fluister/model.h"
#include "text/letters.h"
#include "text/trim.h"

namespace fluister {
namespace {

constexpr double kNoResult = std::numeric_limits<double>::infinity();
// With a large model, the reference device alone takes minutes.
constexpr double kModelTimeoutFactor = 120;

// Runs one step. A device failure is what verification looks for, so it becomes a failed check, not an exception.
template <typename Action>
void record(const JobStep& step, const JobListener& send, const Action& action) {
  send(step);
  try {
    for (const Check& check : guarded(action)) send(check);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::device && error.kind() != ErrorKind::out_of_memory) throw;
    send(Check{step.subject, step.name, kNoResult, 0, error.what()});
  }
}

std::vector<OpCase> all_cases(Rounding rounding) {
  std::vector<OpCase> cases;
  for (const auto& list : {ragged_cases, real_cases, format_cases}) {
    for (OpCase& one : list(rounding)) cases.push_back(std::move(one));
  }
  return cases;
}

std::string transcribe_clip(const std::filesystem::path& path, const DeviceOptions& device,
                            const Cancellation* cancellation) {
  const Model model(path, {.device = device, .cancellation = cancellation});
  const TranscribeOptions greedy = {
      .language = "en", .beam_size = 1, .temperatures = {0}, .cancellation = cancellation};
  return model.transcribe(*audio_from_samples(built_in_clip(kKnownClip)), greedy).text;
}

Check check_transcript(const DeviceJob& job, const DeviceInfo& device, const Cancellation* cancellation) {
  DeviceOptions tested = job.device;
  tested.name = device.name;
  const std::string text = transcribe_clip(*job.model, tested, cancellation);
  if (letters_of(text) == letters_of(kKnownWords)) return {"transcript", "the words of a built-in clip"};
  // A model for another language may get the clip wrong on any device, so compare with cpu's transcript instead.
  const bool is_exact_cpu = device.name == kOwnDevice && device.precision == Precision::float32;
  const Precision precision = is_exact_cpu ? Precision::int8 : Precision::float32;
  const std::string other =
      transcribe_clip(*job.model, {std::string(kOwnDevice), precision, tested.threads}, cancellation);
  Check check = {"transcript", fmt::format("the words that cpu gives at {}", precision_name(precision))};
  if (letters_of(text) == letters_of(other)) return check;
  check.error = kNoResult;
  check.detail = fmt::format("Transcribed '{}' instead of '{}'", trim(text), trim(other));
  return check;
}

struct ModelChecks {
  std::string format;
  std::function<std::vector<Check>()> check_graphs;
};

// None for a model that the device is known not to run, which is no fault of the device.
std::optional<ModelChecks> checks_of(const std::filesystem::path& path, Device& device,
                                     const Cancellation* cancellation) {
  const auto checks = [&](const auto& model) {
    return ModelChecks{model.format,
                       [model, &device, cancellation] { return check_graphs(model, device, cancellation); }};
  };
  if (!parakeet::is_parakeet(path)) return checks(open_whisper_checkpoint(path));
  if (!has_conformer_ops(device)) return std::nullopt;
  return checks(parakeet::open_checkpoint(path));
}

}  // namespace

void run_verify_job(const DeviceJob& job, const JobListener& send, const Cancellation* cancellation) {
  std::unique_ptr<Device> device = start_device(job, send);
  const DeviceInfo info = device->info();
  send(info);
  const std::optional<ModelChecks> model = job.model ? checks_of(*job.model, *device, cancellation) : std::nullopt;

  std::vector<OpCase> cases = (job.only_small_shapes ? ragged_cases : all_cases)(rounding_of(*device));
  std::ranges::move(merging_cases(*device), std::back_inserter(cases));
  std::ranges::move(conformer_cases(*device), std::back_inserter(cases));
  std::ranges::move(host_op_cases(*device), std::back_inserter(cases));
  const double share_of_ops = model ? 0.3 : 1;
  double done = 0;
  for (const OpCase& one : cases) {
    record({one.op, one.name, done, timeout_factor_for(info)}, send, [&] {
      const Deviation deviation = one.check(*device, cancellation);
      return std::vector<Check>{{one.op, one.name, deviation.error, deviation.allowed}};
    });
    done += share_of_ops / static_cast<double>(cases.size());
  }
  if (!model) return;

  record({"graphs", model->format, done, kModelTimeoutFactor}, send, model->check_graphs);
  device.reset();
  record({"transcript", "a built-in clip", 0.9, kModelTimeoutFactor}, send,
         [&] { return std::vector{check_transcript(job, info, cancellation)}; });
}

}  // namespace fluister
