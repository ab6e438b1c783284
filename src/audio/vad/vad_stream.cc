#include "audio/vad/vad_stream.h"

#include <algorithm>
#include <cmath>

#include "audio/mel_stream.h"
#include "audio/window_boundaries.h"
#include "base/memory.h"

namespace fluister {
namespace {

// Quiet audio is amplified for VAD, which would otherwise miss speech that Whisper still understands.
constexpr float kMinPeak = 0.1f;
constexpr float kMaxGain = 300;
constexpr float kPeakDecay = 0.98f;  // Applied once per chunk, which makes 5.5 dB a second.

}  // namespace

VadStream::VadStream(AudioSource& source, Detection detection, TimingSheet& timings)
    : source_(source), timings_(timings) {
  if (detection != Detection::off) detector_.emplace();
  if (detection == Detection::speech_and_sound) sound_detector_.emplace();
}

std::size_t VadStream::read(std::span<float> samples) {
  Stopwatch watch;
  const std::size_t count = source_.read(samples);
  offset_filter_.apply(samples.first(count));
  timings_.add(Stage::audio, watch.lap());
  ended_ = count < samples.size();
  samples_read_ += static_cast<std::int64_t>(count);
  if (!detector_) {
    speech_.resize(samples_read_ / kSamplesPerFrame - first_frame_, 1.0f);
    return count;
  }
  pending_.insert(pending_.end(), samples.begin(), samples.begin() + count);
  detect();
  timings_.add(Stage::voice_detection, watch.lap());
  return count;
}

void VadStream::detect() {
  if (ended_) pending_.resize(round_up<std::size_t>(pending_.size(), kVoiceChunkSamples));
  std::vector<float> probabilities(pending_.size() / kVoiceChunkSamples);
  const std::span chunks = std::span(pending_).first(probabilities.size() * kVoiceChunkSamples);
  std::vector<bool> is_sound;
  for (std::size_t first = 0; first < chunks.size(); first += kVoiceChunkSamples) {
    const std::span chunk = chunks.subspan(first, kVoiceChunkSamples);
    is_sound.push_back(sound_detector_ && sound_detector_->detect(chunk));
    raise_level(chunk);
  }
  detector_->detect(chunks, probabilities);
  pending_.erase(pending_.begin(), pending_.begin() + std::ssize(chunks));
  for (std::size_t chunk = 0; chunk < probabilities.size(); ++chunk) {
    const std::int64_t done = std::min(++chunks_done_ * kVoiceChunkSamples, samples_read_);
    speech_.resize(done / kSamplesPerFrame - first_frame_, with_sound(probabilities[chunk], is_sound[chunk]));
  }
}

void VadStream::raise_level(std::span<float> chunk) {
  recent_peak_ = std::max(recent_peak_ * kPeakDecay, kMinPeak / kMaxGain);
  for (const float sample : chunk) recent_peak_ = std::max(recent_peak_, std::abs(sample));
  // Samples beyond full scale are scaled down to it.
  const float gain = std::clamp(recent_peak_, kMinPeak, 1.0f) / recent_peak_;
  for (float& sample : chunk) sample *= gain;
}

std::span<const float> VadStream::speech_from(std::int64_t first_frame) {
  speech_.erase(speech_.begin(), speech_.begin() + (first_frame - first_frame_));
  first_frame_ = first_frame;
  return speech_;
}

}  // namespace fluister
