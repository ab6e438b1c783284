#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "whisper_cpp_adapter/audio_measures.h"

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
  const ChannelLoudness& loudness() const { return loudness_; }

 private:
  std::unique_ptr<AudioSource> open_with(AudioOptions options) const;

  std::string name_;
  std::optional<std::string> piped_;
  std::int64_t samples_ = 0;
  int channels_ = 0;
  ChannelLoudness loudness_;
};

}  // namespace fluister::whisper_cpp
