#include "job.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "this_process.h"

namespace fluister::cli {
namespace {

// Closes its source at the end of the sound, and says so.
class WatchedAudio : public AudioSource {
 public:
  WatchedAudio(std::unique_ptr<AudioSource> source, std::function<void()> on_end)
      : source_(std::move(source)), expected_seconds_(source_->expected_seconds()), on_end_(std::move(on_end)) {}

  std::size_t read(std::span<float> samples) override {
    if (!source_) return 0;
    const std::size_t count = source_->read(samples);
    if (count < samples.size()) {
      source_.reset();
      on_end_();
    }
    return count;
  }

  std::optional<double> expected_seconds() const override { return expected_seconds_; }

 private:
  std::unique_ptr<AudioSource> source_;
  std::optional<double> expected_seconds_;
  std::function<void()> on_end_;
};

Input::WarningHandler tell_warnings(const JobListener& listener) {
  return [&listener](std::string_view text) { listener.on_event(Warning{std::string(text)}); };
}

// Nothing after the last clip is heard.
Opened opened(const AudioSource& audio, const TranscribeOptions& options) {
  std::optional<double> seconds = audio.expected_seconds();
  if (seconds && !options.clips.empty()) seconds = std::min(*seconds, options.clips.back().end);
  return {seconds};
}

void connect(TranscribeOptions& options, const Input& input, const JobListener& listener) {
  const auto& tell = listener.on_event;
  options.cancellation = &interruption();
  options.on_language = [&](std::string_view code, double probability) {
    tell(LanguageDetected{std::string(code), probability});
  };
  options.on_note = [&](std::string_view text) { tell(Note{std::string(text)}); };
  options.on_warning = [&](std::string_view text) { tell(Warning{fmt::format("{}: {}", input.name(), text)}); };
}

}  // namespace

Transcript run_job(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener) {
  WatchedAudio audio(input.take_audio(tell_warnings(listener)), listener.on_read_to_end);
  listener.on_event(opened(audio, options));
  connect(options, input, listener);
  options.on_segment = [&](const Segment& segment) { listener.on_event(segment); };
  options.on_progress = [&](double seconds) { listener.on_event(Advanced{seconds}); };
  return model.transcribe(audio, options);
}

Transcript run_job_by_channel(const Model& model, Input& input, TranscribeOptions options,
                              const JobListener& listener) {
  std::unique_ptr<AudioSource> mixed = input.take_audio(tell_warnings(listener));
  const int count = mixed->channels();
  listener.on_event(opened(*mixed, options));
  mixed.reset();
  connect(options, input, listener);
  if (count == 1) options.on_warning("There is only one channel.");

  std::vector<Transcript> channels;
  double seconds_before = 0;
  options.on_progress = [&](double seconds) { listener.on_event(Advanced{(seconds_before + seconds) / count}); };
  for (int channel = 0; channel < count; ++channel) {
    channels.push_back(model.transcribe(*input.open_channel(channel, tell_warnings(listener)), options));
    seconds_before += channels.back().duration;
  }
  Transcript merged = merge_channels(std::move(channels));
  for (const Segment& segment : merged.segments) listener.on_event(segment);
  return merged;
}

}  // namespace fluister::cli
