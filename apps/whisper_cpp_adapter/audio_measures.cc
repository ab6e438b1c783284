#include "whisper_cpp_adapter/audio_measures.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fluister::whisper_cpp {
namespace {

// Calls `take(samples)` for each 10 ms.
template <typename Take>
void read_to_end(AudioSource& audio, const Take& take) {
  std::array<float, kSampleRate / 100> samples{};
  for (std::size_t count = samples.size(); count == samples.size();) {
    count = audio.read(samples);
    take(std::span(samples).first(count));
  }
}

std::vector<float> loudness_of(AudioSource& audio) {
  std::vector<float> loudness;
  read_to_end(audio, [&](std::span<const float> samples) {
    loudness.push_back(std::accumulate(samples.begin(), samples.end(), 0.0f,
                                       [](float sum, float sample) { return sum + std::abs(sample); }));
  });
  return loudness;
}

}  // namespace

std::int64_t count_samples(AudioSource& audio) {
  std::int64_t count = 0;
  read_to_end(audio, [&](std::span<const float> samples) { count += std::ssize(samples); });
  return count;
}

ChannelLoudness::ChannelLoudness(AudioSource& left, AudioSource& right)
    : loudness_{loudness_of(left), loudness_of(right)} {}

char ChannelLoudness::louder_channel(std::int64_t start, std::int64_t end) const {
  const auto total = [&](const std::vector<float>& loudness) {
    return std::accumulate(loudness.begin() + std::min(start, std::ssize(loudness)),
                           loudness.begin() + std::min(end, std::ssize(loudness)), 0.0);
  };
  const double first = total(loudness_[0]);
  const double second = total(loudness_[1]);
  return first > 1.1 * second ? '0' : second > 1.1 * first ? '1' : '?';
}

}  // namespace fluister::whisper_cpp
