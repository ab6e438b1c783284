#include "server/metrics.h"

#include <fmt/core.h>

#include "fluister/output.h"

namespace fluister::server {
namespace {

// Once control characters are removed, a Prometheus label is quoted like a JSON string.
std::string label(std::string_view text) { return escape_text(plain_line(text), OutputFormat::json); }

std::string heading(const char* name, const char* type, const char* help) {
  return fmt::format("# HELP fluister_{0} {2}\n# TYPE fluister_{0} {1}\n", name, type, help);
}

}  // namespace

void Metrics::count_reply(const std::string& route, int status) {
  const std::lock_guard lock(mutex_);
  ++replies_[{route, status}];
}

void Metrics::count_audio(double seconds) {
  const std::lock_guard lock(mutex_);
  audio_seconds_ += seconds;
}

void Metrics::count_transcription(double seconds_taken) {
  const std::lock_guard lock(mutex_);
  ++transcriptions_;
  seconds_taken_ += seconds_taken;
  for (std::size_t i = 0; i < kBounds.size(); ++i) within_bound_[i] += seconds_taken <= kBounds[i] ? 1 : 0;
}

std::string Metrics::format(const NamedModel& model, int running) const {
  std::string text = heading("model_info", "gauge", "The default model and its devices.");
  text += fmt::format("fluister_model_info{{model={},encoder={},decoder={}}} 1\n", label(model.name),
                      label(model.model.encode_device().name), label(model.model.decode_device().name));
  text += heading("stage_seconds_total", "counter", "Time that the default model has spent in each stage.");
  for (const StageTiming& stage : model.model.timings().stages)
    text += fmt::format("fluister_stage_seconds_total{{stage={}}} {}\n", label(stage.name), stage.seconds);
  text += heading("requests_running", "gauge", "Running requests that count towards --max-requests.");
  text += fmt::format("fluister_requests_running {}\n", running);

  const std::lock_guard lock(mutex_);
  text += heading("requests_total", "counter", "Replies by route and status; 499 is a client that left.");
  for (const auto& [key, count] : replies_)
    text += fmt::format("fluister_requests_total{{route={},status=\"{}\"}} {}\n", label(key.first), key.second, count);
  text += heading("audio_seconds_total", "counter", "Audio that was transcribed.");
  text += fmt::format("fluister_audio_seconds_total {}\n", audio_seconds_);
  text +=
      heading("transcription_seconds", "histogram", "Time from the end of an upload to the end of its transcription.");
  for (std::size_t i = 0; i < kBounds.size(); ++i)
    text += fmt::format("fluister_transcription_seconds_bucket{{le=\"{}\"}} {}\n", kBounds[i], within_bound_[i]);
  return text + fmt::format(
                    "fluister_transcription_seconds_bucket{{le=\"+Inf\"}} {0}\n"
                    "fluister_transcription_seconds_sum {1}\nfluister_transcription_seconds_count {0}\n",
                    transcriptions_, seconds_taken_);
}

}  // namespace fluister::server
