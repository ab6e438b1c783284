#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/decoding/ffmpeg.h"

namespace fluister {

// Turns decoded frames into mono at kSampleRate, for the usual layouts exactly as the ffmpeg command that
// openai/whisper runs does. That is why the samples have 16 bits: for floats, FFmpeg would mix louder and round
// otherwise.
class Resampler {
 public:
  // `name` is the input's, for messages.
  explicit Resampler(std::string name);

  // Each frame may have another rate, layout or sample format than the one before. If `channels` names any, only
  // those are mixed, with equal weights.
  void append(const AVFrame& frame, const std::vector<int>& channels, std::vector<std::int16_t>& samples);
  // Appends what the filter still holds.
  void flush(std::vector<std::int16_t>& samples);

 private:
  bool is_set_up_for(const AVFrame& frame) const;
  void set_up(const AVFrame& frame);
  int convert(const std::uint8_t** planes, int count, std::vector<std::int16_t>& samples);
  void check(int status) const;

  std::string name_;
  FfmpegPointer<SwrContext> context_;
  FfmpegPointer<AVFrame> input_;  // Holds only the rate, layout and format that context_ takes.
  std::vector<int> chosen_;
};

}  // namespace fluister
