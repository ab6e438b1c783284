#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fluister/audio.h"

namespace fluister::whisper_cpp {

// Audio that is read more than once: for its length, which is shown first, and for each channel's loudness.
// So a pipe's bytes are kept in memory, as whisper-cli keeps them.
class CliInput {
 public:
  // `name` is a path, or "-". Throws if the audio cannot be decoded.
  explicit CliInput(std::string name);

  std::int64_t samples() const { return samples_; }
  std::unique_ptr<AudioSource> open(std::optional<int> channel = std::nullopt) const;

  void measure_channels();
  // After that: '0' or '1' for the channel that is a tenth louder between two times in units of 10 ms, or else '?'.
  char louder_channel(std::int64_t start, std::int64_t end) const;

 private:
  std::unique_ptr<AudioSource> open_with(AudioOptions options) const;

  std::string name_;
  std::optional<std::string> piped_;
  std::int64_t samples_ = 0;
  int channels_ = 0;
  std::vector<float> loudness_[2];  // For each 10 ms.
};

}  // namespace fluister::whisper_cpp
