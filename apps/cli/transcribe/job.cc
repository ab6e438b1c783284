#include "transcribe/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "this_process.h"
#include "transcribe/other_tracks.h"

namespace fluister::cli {
namespace {

// An audio source that closes the source it wraps at the end of the audio, and then calls `on_end`.
class WatchedAudio : public AudioSource {
 public:
  WatchedAudio(std::unique_ptr<AudioSource> source, std::function<void()> on_end)
      : source_(std::move(source)), expected_seconds_(source_->expected_seconds()), on_end_(std::move(on_end)) {}

  std::size_t read(std::span<float> samples) override {
    if (!source_) return 0;
    const std::size_t count = source_->read(samples);
    if (count < samples.size()) {
      lost_spans_ = source_->lost_spans();
      source_.reset();
      on_end_();
    }
    return count;
  }

  std::optional<double> expected_seconds() const override { return expected_seconds_; }
  std::vector<TimeRange> lost_spans() const override { return source_ ? source_->lost_spans() : lost_spans_; }

 private:
  std::unique_ptr<AudioSource> source_;
  std::optional<double> expected_seconds_;
  std::vector<TimeRange> lost_spans_;
  std::function<void()> on_end_;
};

Input::WarningHandler forward_warnings(const JobListener& listener) {
  return [&listener](std::string_view text) { listener.on_event(Warning{std::string(text)}); };
}

// Audio after the last clip is not read, so it does not count towards the expected length.
Opened opened(const AudioSource& audio, const TranscribeOptions& options) {
  std::optional<double> seconds = audio.expected_seconds();
  if (seconds && !options.clips.empty()) seconds = std::min(*seconds, options.clips.back().end);
  return {seconds};
}

void connect(TranscribeOptions& options, const Input& input, const JobListener& listener) {
  const auto& emit = listener.on_event;
  options.cancellation = &interruption();
  options.on_language = [&](std::string_view code, double probability) {
    emit(LanguageDetected{std::string(code), probability});
  };
  options.on_note = [&](std::string_view text) { emit(Note{std::string(text)}); };
  options.on_warning = [&](std::string_view text) { emit(Warning{fmt::format("{}: {}", input.name(), text)}); };
}

// A track that cannot be decoded is reported as lost audio from start to end.
Transcript lost_track(double seconds) { return {.doubts = {{0, seconds, Doubt::Reason::lost_audio}}}; }

// `transcripts` holds one transcript for each of the `parts`, and `names` a name for the first few or for none.
Transcript merge(const std::vector<Input::Part>& parts, std::vector<Transcript> transcripts, const Input& input,
                 const std::vector<std::string>& names) {
  std::vector<Transcript> tracks;
  std::vector<Transcript> channels;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (Segment& segment : transcripts[i].segments) segment.speaker = i < names.size() ? names[i] : "";
    const bool is_split = input.splits_channels() && parts[i].failure.empty();
    (is_split ? channels : tracks).push_back(std::move(transcripts[i]));
    const bool ends_track = i + 1 == parts.size() || parts[i + 1].track != parts[i].track;
    if (is_split && ends_track) tracks.push_back(merge_channels(std::exchange(channels, {})));
  }
  return input.takes_all_tracks() ? merge_tracks(std::move(tracks)) : std::move(tracks.front());
}

}  // namespace

Transcript run_job(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener) {
  WatchedAudio audio(input.take_audio(forward_warnings(listener)), listener.on_read_to_end);
  listener.on_event(opened(audio, options));
  connect(options, input, listener);
  options.on_segment = [&](const Segment& segment) { listener.on_event(segment); };
  options.on_progress = [&](double seconds) { listener.on_event(Advanced{seconds}); };
  input.provenance.sound = SoundDigest(options.clips);
  Transcript transcript = model.transcribe(*input.provenance.sound.watch(audio), options);
  transcript.recording = input.recording_name();
  suggest_other_tracks(input, transcript, options.on_warning);
  return transcript;
}

Transcript run_job_in_parts(const Model& model, Input& input, TranscribeOptions options, const JobListener& listener) {
  const Opened opening = opened(*input.take_audio(forward_warnings(listener)), options);
  listener.on_event(opening);
  connect(options, input, listener);
  const std::vector<Input::Part> parts = input.parts();
  if (parts.size() == 1 && input.splits_channels()) options.on_warning("There is only one channel.");

  // Each channel of a damaged file has the same warning.
  std::set<std::string> warnings;
  const auto warn_once = [&](std::string_view text) {
    if (warnings.emplace(text).second) listener.on_event(Warning{std::string(text)});
  };
  std::vector<Transcript> transcripts;
  double seconds_before = 0;
  options.on_progress = [&](double seconds) {
    listener.on_event(Advanced{(seconds_before + seconds) / static_cast<double>(parts.size())});
  };
  input.provenance.sound = SoundDigest(options.clips);
  for (const Input::Part& part : parts) {
    if (part.failure.empty()) {
      transcripts.push_back(
          model.transcribe(*input.provenance.sound.watch(*input.open_part(part, warn_once)), options));
    } else {
      warn_once(fmt::format("Track {} is left out. {}", part.track.value_or(0), part.failure));
      transcripts.push_back(lost_track(opening.expected_seconds.value_or(0)));
    }
    seconds_before += transcripts.back().duration;
  }
  Transcript merged = merge(parts, std::move(transcripts), input, options.speakers.names);
  merged.recording = input.recording_name();
  for (const Segment& segment : merged.segments) listener.on_event(segment);
  suggest_other_tracks(input, merged, options.on_warning);
  return merged;
}

}  // namespace fluister::cli
