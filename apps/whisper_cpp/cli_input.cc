#include "cli_input.h"

#include <fstream>
#include <sstream>
#include <utility>

#include "program.h"
#include "this_process.h"

namespace fluister::whisper_cpp {

CliInput::CliInput(std::string name) : name_(std::move(name)) {
  std::error_code ignored;
  if (name_ == "-") {
    piped_ = cli::read_standard_input();
  } else if (std::filesystem::is_fifo(name_, ignored)) {
    std::ostringstream bytes;
    bytes << std::ifstream(name_, std::ios::binary).rdbuf();
    piped_ = std::move(bytes).str();
  }
  const std::unique_ptr<AudioSource> audio = open_with({.on_warning = warn});
  channels_ = audio->channels();
  samples_ = count_samples(*audio);
}

std::unique_ptr<AudioSource> CliInput::open(std::optional<int> channel) const {
  return open_with({.channel = channel});
}

std::unique_ptr<AudioSource> CliInput::open_with(AudioOptions options) const {
  options.cancellation = &cli::interruption();
  if (!piped_) return open_audio(name_, options);
  return open_audio_bytes(std::as_bytes(std::span(*piped_)), name_ == "-" ? "standard input" : name_, options);
}

void CliInput::measure_channels() {
  if (channels_ < 2) return warn(fmt::format("--diarize needs two channels, but '{}' has one", name_));
  loudness_ = ChannelLoudness(*open(0), *open(1));
}

}  // namespace fluister::whisper_cpp
