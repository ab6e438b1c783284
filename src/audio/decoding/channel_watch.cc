#include "audio/decoding/channel_watch.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace fluister {
namespace {

// The sum's energy against the difference's. Unrelated channels have 1. A pair starts to cancel below the first, and
// stops above the second.
constexpr double kCancelling = 0.05;
constexpr double kAdding = 0.5;
constexpr double kMinPairEnergy = 1e-7;  // Dither and hiss decide nothing.
// Of the energy of all channels. The faint surround channels of a film are often each other's negative on purpose.
constexpr double kMinPairShare = 0.4;

constexpr int kWatchRate = 8000;
constexpr double kSpeechBandStart = 300;
// A whole number of periods of both 50 and 60 Hz, so that hum has the same energy in every block.
constexpr double kWatchBlockSeconds = 0.1;
constexpr double kFadingPerBlock = 0.9;
// Among fewer blocks, unrelated channels could have a steady sum by chance.
constexpr int kMinBlocksForChange = 8;
// Resampler refuses what lies beyond these.
constexpr int kMinWatchedRate = 1000;
constexpr int kMaxWatchedChannels = 64;

}  // namespace

void ChannelWatch::listen(const AVFrame& frame) {
  if (frame.sample_rate != rate_ || frame.ch_layout.nb_channels != std::ssize(channels_)) start(frame);
  if (pairs_.empty()) return;
  filter(frame);
  for (std::size_t begin = 0, size = channels_[0].band.size(); begin < size;) {
    const std::size_t count = std::min(size - begin, block_size_ - block_filled_);
    measure(begin, begin + count);
    begin += count;
    block_filled_ += count;
    if (block_filled_ == block_size_) finish_block();
  }
  decide();
}

void ChannelWatch::start(const AVFrame& frame) {
  *this = {};
  const int count = frame.ch_layout.nb_channels;
  if (frame.sample_rate < kMinWatchedRate || count > kMaxWatchedChannels) return;
  rate_ = frame.sample_rate;
  channels_.resize(count);
  for (int first = 0; first < count; ++first) {
    for (int second = first + 1; second < count; ++second) pairs_.push_back({.first = first, .second = second});
  }
  decimation_ = std::max(rate_ / kWatchRate, 1);
  const double rate = static_cast<double>(rate_) / decimation_;
  block_size_ = std::lround(rate * kWatchBlockSeconds);
  // A Butterworth high-pass of the second order, by the bilinear transform.
  const double k = std::tan(std::numbers::pi * kSpeechBandStart / rate);
  const double b0 = 1 / (1 + std::numbers::sqrt2 * k + k * k);
  coefficients_ = {b0, 2 * (k * k - 1) * b0, (1 - std::numbers::sqrt2 * k + k * k) * b0};
}

// Averaging neighbours is the low-pass, and makes all later work cheap. The high-pass is applied twice.
template <typename Sample>
void ChannelWatch::filter(const AVFrame& frame, double full_scale) {
  const bool planar = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
  const std::size_t step = planar ? 1 : channels_.size();
  const double scale = 1 / (full_scale * decimation_);
  const auto [b0, a1, a2] = coefficients_;
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    Channel& channel = channels_[index];
    const auto* samples = reinterpret_cast<const Sample*>(frame.extended_data[planar ? index : 0]);
    if (!planar) samples += index;
    channel.band.resize((averaged_ + frame.nb_samples) / decimation_);
    double total = channel.total;
    int taken = 0;
    int end = decimation_ - averaged_;
    for (double& average : channel.band) {
      for (; taken < end; ++taken) total += static_cast<double>(samples[taken * step]);
      average = total * scale;
      total = 0;
      end += decimation_;
    }
    for (; taken < frame.nb_samples; ++taken) total += static_cast<double>(samples[taken * step]);
    channel.total = total;

    if (!has_first_ && !channel.band.empty()) channel.first = channel.band[0];
    std::array<double, 4> state = channel.filter_state;
    for (double& value : channel.band) {
      value -= channel.first;
      for (const int stage : {0, 2}) {
        const double input = b0 * value;
        value = input + state[stage];
        state[stage] = state[stage + 1] - 2 * input - a1 * value;
        state[stage + 1] = input - a2 * value;
      }
    }
    // In digital silence the state would decay into denormal numbers, which are slow.
    for (double& value : state) value = std::abs(value) < 1e-30 ? 0 : value;
    channel.filter_state = state;
  }
  averaged_ = (averaged_ + frame.nb_samples) % decimation_;
  has_first_ = has_first_ || !channels_[0].band.empty();
}

void ChannelWatch::filter(const AVFrame& frame) {
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8:
      return filter<std::uint8_t>(frame, 0x1p7);
    case AV_SAMPLE_FMT_S16:
      return filter<std::int16_t>(frame, 0x1p15);
    case AV_SAMPLE_FMT_S32:
      return filter<std::int32_t>(frame, 0x1p31);
    case AV_SAMPLE_FMT_S64:
      return filter<std::int64_t>(frame, 0x1p63);
    case AV_SAMPLE_FMT_FLT:
      return filter<float>(frame, 1);
    case AV_SAMPLE_FMT_DBL:
      return filter<double>(frame, 1);
    default:
      for (Channel& channel : channels_) channel.band.clear();
  }
}

void ChannelWatch::measure(std::size_t begin, std::size_t end) {
  const double seconds_per_sample = static_cast<double>(decimation_) / rate_;
  for (Pair& pair : pairs_) {
    const std::vector<double>& first = channels_[pair.first].band;
    const std::vector<double>& second = channels_[pair.second].band;
    Energies energies;
    for (std::size_t i = begin; i < end; ++i) {
      energies.sum += (first[i] + second[i]) * (first[i] + second[i]);
      energies.difference += (first[i] - second[i]) * (first[i] - second[i]);
    }
    pair.block.sum += energies.sum * seconds_per_sample;
    pair.block.difference += energies.difference * seconds_per_sample;
  }
}

void ChannelWatch::finish_block() {
  for (Pair& pair : pairs_) {
    for (double Energies::*part : {&Energies::sum, &Energies::difference}) {
      const double change = blocks_ == 0 ? 0 : std::abs(pair.block.*part - pair.previous_block.*part);
      pair.change.*part = pair.change.*part * kFadingPerBlock + change;
      pair.level.*part = pair.level.*part * kFadingPerBlock + pair.block.*part;
    }
    pair.previous_block = pair.block;
    pair.block = {};
  }
  block_filled_ = 0;
  blocks_ = std::min(blocks_ + 1, kMinBlocksForChange);
}

void ChannelWatch::decide() {
  const auto level_of = [](const Pair& pair) {
    return Energies{pair.level.sum + pair.block.sum, pair.level.difference + pair.block.difference};
  };
  // Each channel is in a pair with every other one.
  double total = 0;
  for (const Pair& pair : pairs_) total += level_of(pair).sum + level_of(pair).difference;
  total /= static_cast<double>(channels_.size() - 1);

  std::uint64_t left_out = 0;
  const auto is_left_out = [&](int channel) { return (left_out >> channel & 1) != 0; };
  for (Pair& pair : pairs_) {
    const Energies level = level_of(pair);
    const double energy = level.sum + level.difference;
    if (energy > kMinPairEnergy && (pair.cancels || energy > kMinPairShare * total)) {
      const double limit = pair.cancels ? kAdding : kCancelling;
      const bool has_changes = blocks_ == kMinBlocksForChange && pair.change.difference > kMinPairEnergy;
      pair.cancels =
          level.sum < limit * level.difference || (has_changes && pair.change.sum < limit * pair.change.difference);
    }
    if (pair.cancels && !is_left_out(pair.first)) left_out |= std::uint64_t{1} << pair.second;
  }
  channels_to_mix_.clear();
  for (int channel = 0; left_out != 0 && channel < std::ssize(channels_); ++channel) {
    if (!is_left_out(channel)) channels_to_mix_.push_back(channel);
  }
}

}  // namespace fluister
