#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "audio/demuxer.h"
#include "audio/ffmpeg.h"
#include "audio/resampler.h"
#include "audio/stereo_watch.h"
#include "fluister/audio.h"

namespace fluister {
namespace {

// In seconds. Timestamps may jitter by less than the first. A jump past the others is another clock, not a gap.
constexpr double kShortestGap = 0.2;
constexpr double kLongestGap = 600;
constexpr double kLongestGapInBroadcast = 10;

template <typename Sample>
bool are_all_finite(const AVFrame& frame) {
  const int channels = frame.ch_layout.nb_channels;
  const int planes = av_sample_fmt_is_planar(static_cast<AVSampleFormat>(frame.format)) != 0 ? channels : 1;
  const std::size_t count = static_cast<std::size_t>(frame.nb_samples) * (channels / planes);
  return std::all_of(frame.extended_data, frame.extended_data + planes, [count](const std::uint8_t* plane) {
    const auto* samples = reinterpret_cast<const Sample*>(plane);
    return std::all_of(samples, samples + count, [](Sample sample) { return std::isfinite(sample); });
  });
}

// The conversion to 16 bits would pass anything else off as sound.
bool has_only_numbers(const AVFrame& frame) {
  const AVSampleFormat format = av_get_packed_sample_fmt(static_cast<AVSampleFormat>(frame.format));
  if (format == AV_SAMPLE_FMT_FLT) return are_all_finite<float>(frame);
  return format != AV_SAMPLE_FMT_DBL || are_all_finite<double>(frame);
}

FfmpegPointer<AVCodecContext> open_decoder(const Demuxer& demuxer) {
  const AVStream& track = demuxer.track();
  const AVCodec* codec = avcodec_find_decoder(track.codecpar->codec_id);
  FfmpegPointer<AVCodecContext> decoder(allocated(avcodec_alloc_context3(codec)));
  decoder->pkt_timebase = track.time_base;  // Without it, an encoder's delay is not taken off.
  if (codec == nullptr || avcodec_parameters_to_context(decoder.get(), track.codecpar) < 0 ||
      avcodec_open2(decoder.get(), codec, nullptr) < 0) {
    fail(ErrorKind::bad_audio, "{} has sound that this FFmpeg cannot decode (codec: {}). Export it as WAV or FLAC.",
         demuxer.name(), avcodec_get_name(track.codecpar->codec_id));
  }
  return decoder;
}

// Holds one frame of a file's sound at a time.
class DecodedAudio final : public AudioSource {
 public:
  DecodedAudio(const ByteSource& source, AudioOptions options)
      : options_(std::move(options)),
        demuxer_(source, options_.track, options_.cancellation),
        decoder_(open_decoder(demuxer_)),
        resampler_(demuxer_.name()) {
    refill();
    if (ready_.empty() && damaged()) {
      fail(ErrorKind::bad_audio, "{} is damaged or cut short: none of its sound can be decoded. Get a new copy.",
           demuxer_.name());
    }
  }

  std::size_t read(std::span<float> samples) override {
    throw_if_cancelled(options_.cancellation);
    std::size_t filled = 0;
    while (filled < samples.size() && (taken_ < ready_.size() || refill())) {
      const std::size_t count = std::min(samples.size() - filled, ready_.size() - taken_);
      for (std::size_t i = 0; i < count; ++i) samples[filled + i] = static_cast<float>(ready_[taken_ + i]) / 32768.0f;
      filled += count;
      taken_ += count;
    }
    warn_once_of_damage();
    warn_once_of_cancelling();
    return filled;
  }

  std::optional<double> expected_seconds() const override { return demuxer_.expected_seconds(); }
  int channels() const override { return decoder_->ch_layout.nb_channels; }

 private:
  // Replaces ready_ with the next samples. Returns false at the end.
  bool refill() {
    samples_before_ += std::ssize(ready_);
    ready_.clear();
    taken_ = 0;
    while (ready_.empty() && !ended_) {
      ended_ = !decode_frame();
      if (damaged() && !first_damage_seconds_) first_damage_seconds_ = seconds();
      if (ended_) {
        resampler_.flush(ready_);
      } else if (has_only_numbers(*frame_)) {
        note_format();
        fill_gap_before_frame();
        resampler_.append(*frame_, choose_channel(), ready_);
      } else {
        fail(ErrorKind::bad_audio, "{} has samples that are not finite numbers, near {:.1f} s. Export it again.",
             demuxer_.name(), seconds());
      }
    }
    return !ready_.empty();
  }

  void note_format() {
    const int count = frame_->ch_layout.nb_channels;
    if (first_rate_ == 0) {
      first_rate_ = frame_->sample_rate;
      first_channels_ = count;
    }
    if (options_.channel && count > first_channels_ && !std::exchange(warned_of_channels_, true)) {
      say(options_.on_warning, "From {:.1f} s, {} has {} channels instead of {}. The speech may be in another.",
          seconds(), demuxer_.name(), count, first_channels_);
    }
  }

  // Sound that starts after the picture, or drops out, would otherwise make all later times early.
  void fill_gap_before_frame() {
    if (const std::int64_t ticks = frame_->best_effort_timestamp; ticks != AV_NOPTS_VALUE) {
      const double gap = static_cast<double>(ticks) * av_q2d(demuxer_.track().time_base) - due_seconds_;
      const bool is_miscounted = demuxer_.counts_samples() && frame_->sample_rate != first_rate_;
      if (is_miscounted || std::abs(gap) > (demuxer_.may_change_clocks() ? kLongestGapInBroadcast : kLongestGap)) {
        due_seconds_ += gap;
      } else if (gap >= kShortestGap) {
        resampler_.flush(ready_);
        ready_.resize(ready_.size() + std::lround(gap * kSampleRate));
        due_seconds_ += gap;
      }
    }
    if (frame_->sample_rate > 0) due_seconds_ += static_cast<double>(frame_->nb_samples) / frame_->sample_rate;
  }

  std::optional<int> choose_channel() {
    if (options_.channel) return options_.channel;
    stereo_.listen(*frame_);
    if (!stereo_.cancels()) return std::nullopt;
    if (!first_cancelling_seconds_) first_cancelling_seconds_ = seconds();
    return 0;
  }

  bool decode_frame() {
    while (true) {
      const int status = avcodec_receive_frame(decoder_.get(), frame_.get());
      if (status >= 0) return true;
      if (status == AVERROR_EOF) return false;
      if (status != AVERROR(EAGAIN)) bad_packet_ = true;
      if (draining_) return false;
      if (status == AVERROR(EAGAIN)) send_packet();
    }
  }

  void send_packet() {
    draining_ = !demuxer_.read(*packet_);
    if (avcodec_send_packet(decoder_.get(), draining_ ? nullptr : packet_.get()) < 0) bad_packet_ = true;
  }

  bool damaged() const { return bad_packet_ || demuxer_.damaged(); }
  double seconds() const { return static_cast<double>(samples_before_) / kSampleRate; }

  void warn_once_of_damage() {
    if (!first_damage_seconds_ || std::exchange(warned_of_damage_, true)) return;
    say(options_.on_warning, "{} is damaged or cut short near {:.1f} s. What cannot be decoded is left out.",
        demuxer_.name(), *first_damage_seconds_);
  }

  void warn_once_of_cancelling() {
    if (!first_cancelling_seconds_ || std::exchange(warned_of_cancelling_, true)) return;
    say(options_.on_warning,
        "The two channels of {} cancel when they are mixed, from {:.1f} s. Only the first is used while they do.",
        demuxer_.name(), *first_cancelling_seconds_);
  }

  AudioOptions options_;
  Demuxer demuxer_;
  FfmpegPointer<AVCodecContext> decoder_;
  StereoWatch stereo_;
  Resampler resampler_;
  FfmpegPointer<AVPacket> packet_{allocated(av_packet_alloc())};
  FfmpegPointer<AVFrame> frame_{allocated(av_frame_alloc())};

  std::vector<std::int16_t> ready_;
  std::size_t taken_ = 0;
  std::int64_t samples_before_ = 0;                // The position of ready_[0].
  double due_seconds_ = demuxer_.start_seconds();  // The timestamp that the next frame should have.
  std::optional<double> first_damage_seconds_;
  std::optional<double> first_cancelling_seconds_;
  int first_rate_ = 0;
  int first_channels_ = 0;
  bool warned_of_channels_ = false;
  bool bad_packet_ = false;
  bool warned_of_damage_ = false;
  bool warned_of_cancelling_ = false;
  bool draining_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<AudioSource> open_audio(const std::filesystem::path& path, const AudioOptions& options) {
  return std::make_unique<DecodedAudio>(ByteSource{.path = path}, options);
}

std::unique_ptr<AudioSource> open_upload(const std::filesystem::path& path, std::string_view name,
                                         const AudioOptions& options) {
  return std::make_unique<DecodedAudio>(ByteSource{.path = path, .name = name, .stands_alone = true}, options);
}

std::unique_ptr<AudioSource> open_standard_input(const AudioOptions& options) {
  return std::make_unique<DecodedAudio>(ByteSource{}, options);
}

std::unique_ptr<AudioSource> open_audio_bytes(std::span<const std::byte> bytes, std::string_view name,
                                              const AudioOptions& options) {
  const std::span embedded(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  return std::make_unique<DecodedAudio>(ByteSource{.embedded = embedded, .name = name}, options);
}

}  // namespace fluister
