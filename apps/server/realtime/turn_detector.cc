#include "server/realtime/turn_detector.h"

#include <algorithm>

#include "fluister/audio.h"

namespace fluister::server {
namespace {

constexpr float kStartThreshold = 0.5f;
constexpr float kStopThreshold = 0.35f;
constexpr double kMinSpeechSeconds = 0.09;

}  // namespace

TurnDetector::Change TurnDetector::advance(std::span<const float>& rest, double silence_seconds) {
  while (!rest.empty()) {
    const std::span taken = rest.first(std::min(rest.size(), kVoiceChunkSamples - chunk_.size()));
    chunk_.insert(chunk_.end(), taken.begin(), taken.end());
    rest = rest.subspan(taken.size());
    if (chunk_.size() < kVoiceChunkSamples) break;
    float probability = 0;
    detector_.detect(chunk_, {&probability, 1});
    chunk_.clear();
    const bool is_contrary = is_in_turn_ ? probability < kStopThreshold : probability >= kStartThreshold;
    contrary_chunks_ = is_contrary ? contrary_chunks_ + 1 : 0;
    if (contrary_chunks_ * kVoiceChunkSamples < (is_in_turn_ ? silence_seconds : kMinSpeechSeconds) * kSampleRate)
      continue;
    set_in_turn(!is_in_turn_);
    return is_in_turn_ ? Change::started : Change::stopped;
  }
  return Change::none;
}

void TurnDetector::set_in_turn(bool is_in_turn) {
  is_in_turn_ = is_in_turn;
  contrary_chunks_ = 0;
}

}  // namespace fluister::server
