#include "server/job.h"

#include <utility>

#include "progress.h"
#include "server/raw_audio.h"

namespace fluister::server {
namespace {

constexpr std::size_t kMaxWarnings = 20;

// Enforces the limit on a file's duration. A header can claim any duration, so the samples are counted too.
class LimitedAudio final : public AudioSource {
 public:
  LimitedAudio(std::unique_ptr<AudioSource> source, double limit) : source_(std::move(source)), limit_(limit) {
    expect_duration_within(limit_, source_->expected_seconds().value_or(0));
  }

  std::size_t read(std::span<float> samples) override {
    const std::size_t count = source_->read(samples);
    count_ += count;
    expect_duration_within(limit_, static_cast<double>(count_) / kSampleRate);
    return count;
  }
  std::optional<double> expected_seconds() const override { return source_->expected_seconds(); }
  int channels() const override { return source_->channels(); }
  std::vector<TimeRange> lost_spans() const override { return source_->lost_spans(); }

 private:
  std::unique_ptr<AudioSource> source_;
  double limit_;
  std::uint64_t count_ = 0;
};

}  // namespace

void expect_duration_within(double limit, double seconds) {
  if (seconds <= limit) return;
  throw Refusal(413, "audio_too_long",
                fmt::format("The audio is longer than this server's limit of {:g} s (--max-duration).", limit), "file");
}

std::unique_ptr<AudioSource> limited(std::unique_ptr<AudioSource> audio, double max_seconds) {
  return std::make_unique<LimitedAudio>(std::move(audio), max_seconds);
}

Job::Job(Service& shared, const Request& asked, const char* file_field)
    : service(shared), request(asked), form(asked, file_field, shared.storage) {}

std::unique_ptr<AudioSource> Job::open_with(AudioOptions options) {
  options.cancellation = request.departure;
  return limited(is_raw_audio ? open_raw_audio(form.file()) : open_upload(form.file(), form.file_name(), options),
                 service.settings.max_seconds);
}

std::unique_ptr<AudioSource> Job::open(std::optional<int> channel) { return open_with({.channel = channel}); }

void Job::prepare(SharedModel chosen, const TranscribeOptions& options) {
  model_ = std::move(chosen);
  model().check(options);
  audio_ = open_with({.on_warning = [this](std::string_view message) { warn(message); }});
}

void Job::prepare(const TranscribeOptions& options) {
  form.file();  // Throws if there is no file, before a model is loaded for nothing.
  prepare(service.models.find(form.find("model").value_or("")), options);
}

Transcript Job::transcribe(TranscribeOptions options) {
  options.on_note = service.settings.on_note;
  options.on_warning = [this](std::string_view message) { warn(message); };
  options.cancellation = request.departure;
  const cli::Clock::time_point start = cli::Clock::now();
  Transcript transcript = model().transcribe(*audio_, options);
  const double seconds = cli::seconds_between(start, cli::Clock::now());
  lost_spans_ = transcript.lost_spans();
  service.metrics.count_audio(transcript.duration);
  service.metrics.count_transcription(seconds);
  service.settings.on_note(fmt::format("{}: {:.1f} s of audio in {:.2f} s, with {} on {}", plain_line(request.path),
                                       transcript.duration, seconds, model_->name, transcript.placement.encode));
  return transcript;
}

void Job::warn(std::string_view message) {
  service.settings.on_warning(message);
  const std::lock_guard lock(warnings_mutex_);
  if (warnings_.size() < kMaxWarnings) warnings_.emplace_back(message);
}

std::vector<std::string> Job::take_warnings() {
  const std::lock_guard lock(warnings_mutex_);
  return std::exchange(warnings_, {});
}

void log_refusal(const Settings& settings, std::string_view route, const Refusal& refusal) {
  (refusal.status < 500 ? settings.on_note : settings.on_warning)(
      fmt::format("{}: {} {}", route, refusal.status, plain_line(refusal.what())));
}

TranscribeOptions options_with(const Settings& settings, const std::optional<std::string>& language,
                               const std::optional<std::string>& prompt) {
  TranscribeOptions options = settings.options;
  if (language) {
    // The whole tag is kept, because its region can choose a script.
    options.language = *language == "auto" ? "" : *language;
    if (*language != "auto") reading_field("language", [&] { return find_language_code(*language); });
  }
  if (!options.language.empty()) options.language_per_window = false;
  if (prompt) options.prompt = *prompt;
  return options;
}

}  // namespace fluister::server
