#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "audio/decoding/ffmpeg.h"

namespace fluister {

// Notices channels of which one is another's negative, as a wrongly wired microphone gives. A mix would lose them.
//
// For each pair of channels it compares the energy of their sum with that of their difference, over the last second
// or so. Hum and DC are often the same in both channels, and would keep the sum large while the speech cancels. Two
// things guard against that. The energies are measured only in the band of speech, from 300 Hz to about 4 kHz. And a
// pair also counts as cancelling if the energy of its difference comes and goes while that of its sum stays steady,
// which tells speech from a buzz or hiss inside that band.
class ChannelWatch {
 public:
  void listen(const AVFrame& frame);

  // The channels to mix, which are all but the later one of each pair that cancels. Empty if no pair does.
  const std::vector<int>& channels_to_mix() const { return channels_to_mix_; }

 private:
  struct Channel {
    double total = 0;  // Of the input samples that will be averaged into the next one.
    double first = 0;  // The first such average, which is taken off all, so that DC starts no transient.
    std::array<double, 4> filter_state{};
    std::vector<double> band;  // The filtered samples of the current frame.
  };
  // Of a pair's sum and of its difference.
  struct Energies {
    double sum = 0;
    double difference = 0;
  };
  struct Pair {
    int first = 0;
    int second = 0;
    Energies block;
    Energies previous_block;
    Energies level;   // Of the finished blocks, fading with time.
    Energies change;  // From each block to the next, fading with time.
    bool cancels = false;
  };

  void start(const AVFrame& frame);
  template <typename Sample>
  void filter(const AVFrame& frame, double full_scale);
  void filter(const AVFrame& frame);
  void measure(std::size_t begin, std::size_t end);
  void finish_block();
  void decide();

  int rate_ = 0;
  int decimation_ = 1;
  int averaged_ = 0;  // How many input samples each channel's total holds.
  bool has_first_ = false;
  std::array<double, 3> coefficients_{};  // The high-pass filter's b0, a1 and a2.
  std::size_t block_size_ = 0;
  std::size_t block_filled_ = 0;
  int blocks_ = 0;  // Counted only until there are enough.
  std::vector<Channel> channels_;
  std::vector<Pair> pairs_;
  std::vector<int> channels_to_mix_;
};

}  // namespace fluister
