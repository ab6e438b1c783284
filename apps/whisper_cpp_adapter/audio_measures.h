#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "fluister/audio.h"

// Measures of a whole recording. whisper.cpp holds all audio in memory, while fluister streams it, so each of these
// reads its sources to the end.
namespace fluister::whisper_cpp {

std::int64_t count_samples(AudioSource& audio);

class ChannelLoudness {
 public:
  ChannelLoudness() = default;
  ChannelLoudness(AudioSource& left, AudioSource& right);

  // Returns '0' or '1' for the channel that is more than 10% louder between `start` and `end`, or else '?'. Times are
  // in units of 10 ms.
  char louder_channel(std::int64_t start, std::int64_t end) const;

 private:
  std::array<std::vector<float>, 2> loudness_;  // Per channel, one value for each 10 ms.
};

}  // namespace fluister::whisper_cpp
