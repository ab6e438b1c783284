#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "fluister/audio.h"

// What whisper.cpp knows of a recording because it holds all of it. Each takes a reading to the end.
namespace fluister::whisper_cpp {

std::int64_t count_samples(AudioSource& audio);

class ChannelLoudness {
 public:
  ChannelLoudness() = default;
  ChannelLoudness(AudioSource& left, AudioSource& right);

  // '0' or '1' for the channel that is a tenth louder between two times in units of 10 ms, or else '?'.
  char louder_channel(std::int64_t start, std::int64_t end) const;

 private:
  std::array<std::vector<float>, 2> loudness_;  // For each 10 ms.
};

}  // namespace fluister::whisper_cpp
