#include "audio/decoding/resampler.h"

#include <utility>

#include "fluister/audio.h"

namespace fluister {
namespace {

// Beyond these, a damaged header could make the filter or one frame's output fill the memory.
constexpr int kLowestRate = 1000;
constexpr int kHighestRate = 3'072'000;
// The limit of libswresample, which not every version checks before it stores a matrix.
constexpr int kMaxChannels = 64;

}  // namespace

Resampler::Resampler(std::string name) : name_(std::move(name)), input_(allocated(av_frame_alloc())) {}

void Resampler::append(const AVFrame& frame, const std::vector<int>& channels, std::vector<std::int16_t>& samples) {
  if (!is_set_up_for(frame) || channels != chosen_) {
    flush(samples);
    chosen_ = channels;
    set_up(frame);
  }
  convert(const_cast<const std::uint8_t**>(frame.extended_data), frame.nb_samples, samples);
}

void Resampler::flush(std::vector<std::int16_t>& samples) {
  while (context_) {
    if (convert(nullptr, 0, samples) == 0) context_.reset();
  }
}

bool Resampler::is_set_up_for(const AVFrame& frame) const {
  return context_ && frame.sample_rate == input_->sample_rate && frame.format == input_->format &&
         av_channel_layout_compare(&frame.ch_layout, &input_->ch_layout) == 0;
}

void Resampler::set_up(const AVFrame& frame) {
  if (frame.sample_rate < kLowestRate || frame.sample_rate > kHighestRate) {
    fail(ErrorKind::bad_audio, "{} has a sample rate of {} Hz. Use a file with {} to {} Hz.", name_, frame.sample_rate,
         kLowestRate, kHighestRate);
  }
  const bool is_first = input_->sample_rate == 0;
  input_->sample_rate = frame.sample_rate;
  input_->format = frame.format;
  check(av_channel_layout_copy(&input_->ch_layout, &frame.ch_layout));

  const int channels = frame.ch_layout.nb_channels;
  if (channels > kMaxChannels) {
    fail(ErrorKind::bad_audio, "{} has {} channels. Use a file with at most {}.", name_, channels, kMaxChannels);
  }
  // One that a recording loses midway is silent.
  for (const int channel : chosen_) {
    if (is_first && (channel < 0 || channel >= channels)) {
      fail(ErrorKind::bad_audio, "{} has no channel {}: it has {}, counted from 0.", name_, channel, channels);
    }
  }
  AVChannelLayout layout = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = channels};
  if (frame.ch_layout.order == AV_CHANNEL_ORDER_NATIVE) layout = frame.ch_layout;
  // A guess for more channels would take one for a subwoofer's, and leave it out.
  if (frame.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC && channels <= 2) av_channel_layout_default(&layout, channels);
  AVChannelLayout mono{};
  av_channel_layout_default(&mono, 1);

  SwrContext* context = nullptr;
  check(swr_alloc_set_opts2(&context, &mono, AV_SAMPLE_FMT_S16, kSampleRate, &layout,
                            static_cast<AVSampleFormat>(frame.format), frame.sample_rate, 0, nullptr));
  FfmpegPointer<SwrContext> owned(context);
  // Channels that belong to no known loudspeakers, such as a field recorder's tracks, count equally. So do those of a
  // lopsided layout, for which FFmpeg has no mix.
  if (!chosen_.empty() || layout.order != AV_CHANNEL_ORDER_NATIVE || swr_init(context) < 0) {
    std::vector<double> weights(channels, chosen_.empty() ? 1.0 / channels : 0);
    for (const int channel : chosen_) {
      if (channel < channels) weights[channel] = 1.0 / static_cast<double>(chosen_.size());
    }
    check(swr_set_matrix(context, weights.data(), channels));
    check(swr_init(context));
  }
  context_ = std::move(owned);
}

int Resampler::convert(const std::uint8_t** planes, int count, std::vector<std::int16_t>& samples) {
  const int room = swr_get_out_samples(context_.get(), count);
  check(room);
  const std::size_t old_size = samples.size();
  samples.resize(old_size + room);
  auto* output = reinterpret_cast<std::uint8_t*>(samples.data() + old_size);
  const int made = swr_convert(context_.get(), &output, room, planes, count);
  check(made);
  samples.resize(old_size + made);
  return made;
}

void Resampler::check(int status) const {
  if (status >= 0) return;
  fail(ErrorKind::bad_audio, "Cannot mix the {} channels of {} to mono: {}. Export it as mono or stereo.",
       input_->ch_layout.nb_channels, name_, ffmpeg_message(status));
}

}  // namespace fluister
