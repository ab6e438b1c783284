#include "audio/window_reader.h"

#include <algorithm>
#include <utility>

#include "audio/mel_stream.h"
#include "fluister/stages.h"

namespace fluister {
namespace {

constexpr double kEndless = 1e12;  // Seconds.
constexpr int kFramesPerRead = 100;
constexpr std::size_t kFramesToSee = kWindowFrames + kLookaheadFrames;

// The sequential mode has no defence against hallucinations over music, and a grammar is for spoken commands.
VadStream::Detection detection_for(const TranscribeOptions& options) {
  if (!options.voice_detection) return VadStream::Detection::off;
  return options.sequential || !options.grammar.empty() ? VadStream::Detection::speech
                                                        : VadStream::Detection::speech_and_sound;
}

}  // namespace

Boundaries boundaries_for(const TranscribeOptions& options) {
  return options.voice_detection && !options.sequential ? Boundaries::at_pauses : Boundaries::at_timestamps;
}

WindowReader::WindowReader(AudioSource& audio, const MakeFeatures& make_features, const TranscribeOptions& options,
                           TimingSheet& timings)
    : timings_(timings),
      boundaries_(boundaries_for(options)),
      vad_(audio, detection_for(options), timings),
      features_(make_features(vad_)) {
  const auto frame_of = [](double seconds) { return frames_of_seconds(std::min(seconds, kEndless)); };
  for (const TimeRange& clip : options.clips) clips_.push_back({frame_of(clip.start), frame_of(clip.end)});
  if (clips_.empty()) clips_.push_back({0, frame_of(kEndless)});
}

std::optional<AudioWindow> WindowReader::poll() {
  std::span speech = vad_.speech_from(position_);
  const Clip clip = clips_.front();
  const bool sees_end = vad_.ended() || position_ + std::ssize(speech) >= clip.end;
  if (speech.size() < kFramesToSee && !sees_end) {
    features_->fetch(position_, static_cast<int>(speech.size()) + kFramesPerRead);
    return std::nullopt;
  }
  if (position_ < clip.begin) {
    position_ = std::min(clip.begin, position_ + std::ssize(speech));
    in_silence_ = false;
    ended_ = position_ < clip.begin && vad_.ended();
    return std::nullopt;
  }
  speech = speech.first(std::min<std::int64_t>(std::ssize(speech), clip.end - position_));
  const Start start = find_start(speech, in_silence_);
  if (!start.has_speech && sees_end) {
    skip(static_cast<int>(speech.size()));
    clips_.pop_front();
    ended_ = clips_.empty();
  } else if (start.frame > 0) {
    skip(start.frame);
  } else {
    return cut(speech.first(std::min(speech.size(), kFramesToSee)));
  }
  return std::nullopt;
}

void WindowReader::skip(int frames) {
  const double start = seconds_of_frames(position_);
  if (skipped_spans_.empty() || skipped_spans_.back().end != start) skipped_spans_.push_back({start, start});
  position_ += frames;
  skipped_frames_ += frames;
  skipped_spans_.back().end = seconds_of_frames(position_);
  in_silence_ = true;
}

AudioWindow WindowReader::cut(std::span<const float> speech) {
  Stopwatch watch;
  const auto [frames, is_open] = find_end(speech, boundaries_);
  // A window that the end of the audio cuts short asks for one frame more, so that the feature stream sees that end.
  const int room = frames == std::ssize(speech) && frames < kWindowFrames ? frames + 1 : frames;
  // Every window reserves the same memory: blocks of many sizes would fragment the heap over a long recording.
  const std::size_t width = features_->values_per_frame();
  std::vector<float> values;
  values.reserve(kWindowFrames * width);
  values.resize(room * width);
  features_->read_window(position_, values);
  values.resize(frames * width);
  AudioWindow window = {
      position_, SharedFeatures(std::move(values)), {speech.begin(), speech.begin() + frames}, is_open};
  position_ += frames;
  in_silence_ = false;
  timings_.add(Stage::mel, watch.lap());
  return window;
}

}  // namespace fluister
