#include "server/job.h"

#include <utility>

#include "progress.h"

namespace fluister::server {
namespace {

constexpr std::size_t kMaxWarnings = 20;

// Enforces the limit on a file's duration. A header can claim any duration, so the samples are counted too. `on_read`
// is called once per second of audio.
class LimitedAudio final : public AudioSource {
 public:
  LimitedAudio(std::unique_ptr<AudioSource> source, double limit, std::function<void()> on_read)
      : source_(std::move(source)), limit_(limit), on_read_(std::move(on_read)) {
    expect_within_limit(source_->expected_seconds().value_or(0));
  }

  std::size_t read(std::span<float> samples) override {
    if (count_ / kSampleRate != (count_ + samples.size()) / kSampleRate) on_read_();
    const std::size_t count = source_->read(samples);
    count_ += count;
    expect_within_limit(static_cast<double>(count_) / kSampleRate);
    return count;
  }
  std::optional<double> expected_seconds() const override { return source_->expected_seconds(); }
  int channels() const override { return source_->channels(); }
  std::vector<TimeRange> lost_spans() const override { return source_->lost_spans(); }

 private:
  void expect_within_limit(double seconds) const {
    if (seconds <= limit_) return;
    throw Refusal(413, "audio_too_long",
                  fmt::format("The audio is longer than this server's limit of {:g} s (--max-duration).", limit_),
                  "file");
  }

  std::unique_ptr<AudioSource> source_;
  double limit_;
  std::function<void()> on_read_;
  std::uint64_t count_ = 0;
};

}  // namespace

std::unique_ptr<AudioSource> limited(std::unique_ptr<AudioSource> audio, double max_seconds) {
  return std::make_unique<LimitedAudio>(std::move(audio), max_seconds, [] {});
}

Job::Job(Service& shared, const Request& request)
    : service(shared), slot_(shared.admission.enter()), route_(request.path), has_left_(request.is_connection_closed) {}

void Job::cancel_if_client_left() {
  if (has_left_()) cancellation_.request();
}

std::unique_ptr<AudioSource> Job::open_with(AudioOptions options) {
  options.cancellation = &cancellation_;
  return std::make_unique<LimitedAudio>(open_upload(form.file(), form.file_name(), options),
                                        service.settings.max_seconds, [this] { cancel_if_client_left(); });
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
  options.on_tick = [this] { cancel_if_client_left(); };
  options.on_note = service.settings.on_note;
  options.on_warning = [this](std::string_view message) { warn(message); };
  options.cancellation = &cancellation_;
  const cli::Clock::time_point start = cli::Clock::now();
  Transcript transcript = model().transcribe(*audio_, options);
  const double seconds = cli::seconds_between(start, cli::Clock::now());
  lost_spans_ = transcript.lost_spans();
  service.metrics.count_audio(transcript.duration);
  service.metrics.count_transcription(seconds);
  service.settings.on_note(fmt::format("{}: {:.1f} s of audio in {:.2f} s, with {} on {}", route_, transcript.duration,
                                       seconds, model_->name, transcript.placement.encode));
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
