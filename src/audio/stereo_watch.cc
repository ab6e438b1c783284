#include "audio/stereo_watch.h"

#include <cmath>
#include <cstdint>

namespace fluister {
namespace {

// The sum's energy against the difference's. Unrelated channels have 1.
constexpr double kCancelling = 0.05;
constexpr double kAdding = 0.5;
constexpr double kLeastEnergy = 1e-7;  // Dither and hiss decide nothing.

struct Energies {
  double sum = 0;
  double difference = 0;
};

template <typename Sample>
Energies measure(const AVFrame& frame, double full_scale, double zero = 0) {
  const bool planar = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0;
  const auto* left = reinterpret_cast<const Sample*>(frame.extended_data[0]);
  const auto* right = planar ? reinterpret_cast<const Sample*>(frame.extended_data[1]) : left + 1;
  const std::ptrdiff_t step = planar ? 1 : 2;
  Energies energies;
  for (std::ptrdiff_t i = 0; i < frame.nb_samples * step; i += step) {
    const double first = static_cast<double>(left[i]) - zero;
    const double second = static_cast<double>(right[i]) - zero;
    energies.sum += (first + second) * (first + second);
    energies.difference += (first - second) * (first - second);
  }
  const double unit = full_scale * full_scale * frame.sample_rate;
  return {energies.sum / unit, energies.difference / unit};
}

Energies measure(const AVFrame& frame) {
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format))) {
    case AV_SAMPLE_FMT_U8:
      return measure<std::uint8_t>(frame, 0x1p7, 0x1p7);
    case AV_SAMPLE_FMT_S16:
      return measure<std::int16_t>(frame, 0x1p15);
    case AV_SAMPLE_FMT_S32:
      return measure<std::int32_t>(frame, 0x1p31);
    case AV_SAMPLE_FMT_S64:
      return measure<std::int64_t>(frame, 0x1p63);
    case AV_SAMPLE_FMT_FLT:
      return measure<float>(frame, 1);
    case AV_SAMPLE_FMT_DBL:
      return measure<double>(frame, 1);
    default:
      return {};
  }
}

}  // namespace

void StereoWatch::listen(const AVFrame& frame) {
  if (frame.ch_layout.nb_channels != 2 || frame.sample_rate <= 0) {
    *this = {};
    return;
  }
  const Energies energies = measure(frame);
  const double fading = std::exp(-static_cast<double>(frame.nb_samples) / frame.sample_rate);
  sum_ = sum_ * fading + energies.sum;
  difference_ = difference_ * fading + energies.difference;
  if (sum_ + difference_ > kLeastEnergy) cancels_ = sum_ < difference_ * (cancels_ ? kAdding : kCancelling);
}

}  // namespace fluister
