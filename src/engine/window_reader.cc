#include "engine/window_reader.h"

#include <algorithm>
#include <utility>

#include "fluister/stages.h"

namespace fluister {
namespace {

constexpr double kEndless = 1e12;  // Seconds.
constexpr int kFramesPerRead = 100;
constexpr std::size_t kFramesToSee = kWindowFrames + kLookaheadFrames;

}  // namespace

WindowReader::WindowReader(AudioSource& audio, int mel_bins, const TranscribeOptions& options, TimingSheet& timings)
    : timings_(timings),
      mel_bins_(mel_bins),
      borders_(options.voice_detection && !options.sequential ? Borders::at_pauses : Borders::at_timestamps),
      languages_(options.language_per_window ? Languages::several : Languages::one),
      tap_(audio, options.voice_detection ? SpeechTap::Detection::on : SpeechTap::Detection::off, timings),
      mel_(tap_, mel_bins) {
  const auto frame_of = [](double seconds) { return frames_of_seconds(std::min(seconds, kEndless)); };
  for (const TimeRange& clip : options.clips) clips_.push_back({frame_of(clip.start), frame_of(clip.end)});
  if (clips_.empty()) clips_.push_back({0, frame_of(kEndless)});
}

std::optional<Excerpt> WindowReader::poll() {
  std::span speech = tap_.speech_from(position_);
  const Clip clip = clips_.front();
  const bool sees_end = tap_.ended() || position_ + std::ssize(speech) >= clip.end;
  if (speech.size() < kFramesToSee && !sees_end) {
    mel_.fetch(position_, static_cast<int>(speech.size()) + kFramesPerRead);
    return std::nullopt;
  }
  if (position_ < clip.begin) {
    position_ = std::min(clip.begin, position_ + std::ssize(speech));
    in_silence_ = false;
    ended_ = position_ < clip.begin && tap_.ended();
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

Excerpt WindowReader::cut(std::span<const float> speech) {
  Stopwatch watch;
  const int frames = find_end(speech, borders_, languages_);
  // A window that the audio's end cuts short has room left, which tells the mel to mind the window before it.
  const int room = frames == std::ssize(speech) && frames < kWindowFrames ? frames + 1 : frames;
  // Always a whole window's memory: blocks of many sizes would scatter the heap of a long recording.
  std::vector<float> mel;
  mel.reserve(std::size_t{kWindowFrames} * mel_bins_);
  mel.resize(static_cast<std::size_t>(room) * mel_bins_);
  mel_.read_window(position_, mel);
  mel.resize(static_cast<std::size_t>(frames) * mel_bins_);
  Excerpt excerpt = {position_, SharedMel(std::move(mel)), {speech.begin(), speech.begin() + frames}};
  position_ += frames;
  in_silence_ = false;
  timings_.add(Stage::mel, watch.lap());
  return excerpt;
}

}  // namespace fluister
