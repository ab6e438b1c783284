#include "fluister/pcm_decoder.h"

#include <algorithm>
#include <cstring>

#include "audio/decoding/resampler.h"

namespace fluister {
namespace {

constexpr int kMinPcmRate = 8000;
constexpr int kMaxPcmRate = 192'000;
constexpr int kMaxPcmChannels = 8;
constexpr std::size_t kMaxFramesInPacket = 1 << 14;

// In the order of PcmFormat::Encoding.
constexpr std::array kPcmCodecs = {AV_CODEC_ID_PCM_U8,    AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S24LE,
                                   AV_CODEC_ID_PCM_S32LE, AV_CODEC_ID_PCM_MULAW, AV_CODEC_ID_PCM_ALAW};

void expect_decoded(int status) {
  if (status < 0) fail(ErrorKind::bad_audio, "Cannot decode the raw samples: {}.", ffmpeg_message(status));
}

std::vector<float> as_floats(const std::vector<std::int16_t>& samples) {
  std::vector<float> floats(samples.size());
  std::ranges::transform(samples, floats.begin(), [](float sample) { return sample / 32768; });
  return floats;
}

}  // namespace

struct PcmDecoder::State {
  FfmpegPointer<AVCodecContext> codec;
  FfmpegPointer<AVPacket> packet{allocated(av_packet_alloc())};
  FfmpegPointer<AVFrame> frame{allocated(av_frame_alloc())};
  Resampler resampler{"The stream"};
  std::size_t frame_bytes = 0;  // Of one sample of every channel.
  std::string pending;
};

PcmDecoder::PcmDecoder(const PcmFormat& format) : state_(std::make_unique<State>()) {
  if (format.rate < kMinPcmRate || format.rate > kMaxPcmRate || format.channels < 1 ||
      format.channels > kMaxPcmChannels) {
    fail(ErrorKind::bad_audio, "The audio has {} Hz and {} channels, but must have {} to {} Hz and 1 to {} channels.",
         format.rate, format.channels, kMinPcmRate, kMaxPcmRate, kMaxPcmChannels);
  }
  const AVCodecID id = kPcmCodecs.at(static_cast<std::size_t>(format.encoding));
  const AVCodec* decoder = avcodec_find_decoder(id);
  state_->codec.reset(allocated(avcodec_alloc_context3(decoder)));
  state_->codec->sample_rate = format.rate;
  state_->codec->ch_layout = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = format.channels};
  expect_decoded(avcodec_open2(state_->codec.get(), decoder, nullptr));
  state_->frame_bytes = static_cast<std::size_t>(av_get_bits_per_sample(id) / 8) * format.channels;
}

PcmDecoder::~PcmDecoder() = default;

std::vector<float> PcmDecoder::add(std::string_view bytes) {
  State& state = *state_;
  std::vector<std::int16_t> samples;
  std::string_view rest = state.pending += bytes;
  while (const std::size_t size = std::min(rest.size() / state.frame_bytes, kMaxFramesInPacket) * state.frame_bytes) {
    av_packet_unref(state.packet.get());
    expect_decoded(av_new_packet(state.packet.get(), static_cast<int>(size)));
    std::memcpy(state.packet->data, rest.data(), size);
    expect_decoded(avcodec_send_packet(state.codec.get(), state.packet.get()));
    while (avcodec_receive_frame(state.codec.get(), state.frame.get()) == 0)
      state.resampler.append(*state.frame, {}, samples);
    rest.remove_prefix(size);
  }
  // The swap also frees the room of a large piece.
  std::string(rest).swap(state.pending);
  return as_floats(samples);
}

std::vector<float> PcmDecoder::flush() {
  std::vector<std::int16_t> samples;
  state_->resampler.flush(samples);
  return as_floats(samples);
}

bool starts_as_audio_file(std::string_view bytes) {
  constexpr std::array kSignatures = {"RIFF", "RF64", "FORM", "OggS", "fLaC", "ID3\3", "ID3\4", "\x1a\x45\xdf\xa3"};
  return std::ranges::any_of(kSignatures, [&](const char* signature) { return bytes.starts_with(signature); });
}

}  // namespace fluister
