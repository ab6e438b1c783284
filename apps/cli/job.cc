#include "job.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "process.h"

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

}  // namespace

Transcript run_job(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener) {
  const auto& tell = listener.on_event;
  WatchedAudio audio(input.take_audio([&](std::string_view text) { tell(Warning{std::string(text)}); }),
                     listener.on_read_to_end);
  tell(Opened{audio.expected_seconds()});

  options.cancellation = &interruption();
  options.on_language = [&](std::string_view code, double probability) {
    tell(LanguageDetected{std::string(code), probability});
  };
  options.on_segment = [&](const Segment& segment) { tell(segment); };
  options.on_progress = [&](double seconds) { tell(Advanced{seconds}); };
  options.on_note = [&](std::string_view text) { tell(Note{std::string(text)}); };
  options.on_warning = [&](std::string_view text) { tell(Warning{fmt::format("{}: {}", input.name(), text)}); };
  return model.transcribe(audio, options);
}

}  // namespace fluister::cli
