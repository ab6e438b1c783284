#include "cli_input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <numeric>
#include <sstream>
#include <utility>

#include "program.h"
#include "this_process.h"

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

}  // namespace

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
  read_to_end(*audio, [&](std::span<const float> samples) { samples_ += std::ssize(samples); });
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
  for (const int channel : {0, 1}) {
    read_to_end(*open(channel), [&](std::span<const float> samples) {
      loudness_[channel].push_back(std::accumulate(samples.begin(), samples.end(), 0.0f,
                                                   [](float sum, float sample) { return sum + std::abs(sample); }));
    });
  }
}

char CliInput::louder_channel(std::int64_t start, std::int64_t end) const {
  const auto total = [&](const std::vector<float>& loudness) {
    return std::accumulate(loudness.begin() + std::min(start, std::ssize(loudness)),
                           loudness.begin() + std::min(end, std::ssize(loudness)), 0.0);
  };
  const double first = total(loudness_[0]);
  const double second = total(loudness_[1]);
  return first > 1.1 * second ? '0' : second > 1.1 * first ? '1' : '?';
}

}  // namespace fluister::whisper_cpp
