#include "fluister/wav_writer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "audio/decoding/ffmpeg.h"
#include "base/errors.h"
#include "fluister/audio.h"

namespace fluister {

// FFmpeg's WAV muxer states an unknown length until its trailer is written.
struct WavWriter::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (format != nullptr) avio_closep(&format->pb);
    avformat_free_context(format);
    av_packet_free(&packet);
  }

  void check(int status) const {
    if (status < 0) fail(ErrorKind::file, "Cannot write {}: {}.", path, ffmpeg_message(status));
  }

  std::string path;
  AVFormatContext* format = nullptr;
  AVPacket* packet = allocated(av_packet_alloc());
  std::int64_t written = 0;
};

WavWriter::WavWriter(const std::filesystem::path& path) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.path = path.string();
  state.check(avformat_alloc_output_context2(&state.format, nullptr, "wav", nullptr));
  AVCodecParameters& codec = *allocated(avformat_new_stream(state.format, nullptr))->codecpar;
  codec.codec_type = AVMEDIA_TYPE_AUDIO;
  codec.codec_id = AV_CODEC_ID_PCM_S16LE;
  codec.sample_rate = kSampleRate;
  av_channel_layout_default(&codec.ch_layout, 1);
  state.format->flags |= AVFMT_FLAG_FLUSH_PACKETS | AVFMT_FLAG_BITEXACT;
  state.check(avio_open(&state.format->pb, ("file:" + state.path).c_str(), AVIO_FLAG_WRITE));
  state.check(avformat_write_header(state.format, nullptr));
}

WavWriter::~WavWriter() = default;

void WavWriter::write(std::span<const float> samples) {
  if (samples.empty()) return;
  std::vector<std::int16_t> integers(samples.size());
  std::ranges::transform(samples, integers.begin(), [](float sample) {
    return static_cast<std::int16_t>(std::lrint(std::clamp(sample * 32768, -32768.0f, 32767.0f)));
  });
  AVPacket& packet = *state_->packet;
  packet.data = reinterpret_cast<std::uint8_t*>(integers.data());
  packet.size = static_cast<int>(integers.size() * sizeof(std::int16_t));
  packet.pts = packet.dts = state_->written;
  packet.duration = std::ssize(samples);
  state_->written += packet.duration;
  state_->check(av_write_frame(state_->format, &packet));
}

void WavWriter::finish() { state_->check(av_write_trailer(state_->format)); }

}  // namespace fluister
