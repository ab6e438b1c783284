#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "whisper_cpp_adapter/audio_measures.h"

namespace fluister::whisper_cpp {

// An input that can be read more than once. Its length is printed before it is transcribed, and --diarize needs each
// channel's loudness. The bytes of a pipe are therefore kept in memory, as whisper.cpp's whisper-cli does.
class CliInput {
 public:
  // `name` is a path, or "-" for standard input. Throws if the audio cannot be decoded.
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
