#include "audio/decoding/track_decoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "audio/decoding/lost_spans.h"

namespace fluister {
namespace {

constexpr double kBitRateMemorySeconds = 120;
// Digital silence takes far fewer bytes than sound, so a bit rate below this is not that of the missing part.
constexpr double kMinBytesPerSecond = 1000;
// How far the bit rate in a hole may be from the average.
constexpr double kMaxEstimateError = 0.25;

constexpr double kAmrFrameSeconds = 0.02;
constexpr int kMaxAmrSilenceBytes = 6;  // For each frame. Speech takes at least 13.
constexpr int kMaxAmrFramesInPacket = 50;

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
  // FLAC's checksums are exact. Other decoders would then reject harmless faults of their encoders too.
  if (track.codecpar->codec_id == AV_CODEC_ID_FLAC) decoder->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
  if (codec == nullptr || avcodec_parameters_to_context(decoder.get(), track.codecpar) < 0 ||
      avcodec_open2(decoder.get(), codec, nullptr) < 0) {
    fail(ErrorKind::bad_audio, "{} has sound that this FFmpeg cannot decode (codec: {}). Export it as WAV or FLAC.",
         demuxer.name(), avcodec_get_name(track.codecpar->codec_id));
  }
  return decoder;
}

}  // namespace

TrackDecoder::TrackDecoder(Demuxer& demuxer) : demuxer_(demuxer), codec_(open_decoder(demuxer)) {
  if (demuxer.is_frame_stream()) frame_stream_.emplace(demuxer.bytes());
}

bool TrackDecoder::advance() {
  while (receive_frame()) {
    if (has_only_numbers(*frame_)) {
      time_frame();
      return true;
    }
    // PCM stores such samples as they are. Any other codec makes them only out of damaged packets.
    if (av_get_exact_bits_per_sample(codec_->codec_id) > 0) {
      fail(ErrorKind::bad_audio, "{} has samples that are not finite numbers, near {:.1f} s. Export it again.",
           demuxer_.name(), timing_.timestamp.value_or(0) + timing_.duration);
    }
    note_failure();
  }
  return false;
}

bool TrackDecoder::receive_frame() {
  while (true) {
    int status = avcodec_receive_frame(codec_.get(), frame_.get());
    if (status >= 0) return true;
    if (status == AVERROR_EOF || draining_) return false;
    if (status == AVERROR(EAGAIN)) status = send_packet();
    if (status >= 0) continue;
    if (make_amr_pause()) return true;
    note_failure();
  }
}

int TrackDecoder::send_packet() {
  draining_ = !demuxer_.read(*packet_);
  if (demuxer_.take_error()) has_error_ = true;
  uncounted_bytes_ = packet_->size;
  if (frame_stream_ && !draining_) frame_stream_->note_packet(*packet_);
  return avcodec_send_packet(codec_.get(), draining_ ? nullptr : packet_.get());
}

void TrackDecoder::note_failure() {
  has_error_ = true;
  const int bytes = std::exchange(uncounted_bytes_, 0);
  if (bytes == 0) return;
  // The FLAC parser leaves what it cannot read in the packet before, so a packet's size can say more than its duration.
  const double duration = static_cast<double>(packet_->duration) * av_q2d(demuxer_.track().time_base);
  failed_seconds_ += duration > 0 && codec_->codec_id != AV_CODEC_ID_FLAC ? duration : seconds_of(bytes);
}

// A phone stores a pause as frames of comfort noise or of no data, which FFmpeg's own AMR decoders reject.
bool TrackDecoder::make_amr_pause() {
  if (codec_->codec_id != AV_CODEC_ID_AMR_NB && codec_->codec_id != AV_CODEC_ID_AMR_WB) return false;
  if (uncounted_bytes_ == 0) return false;
  const double duration = static_cast<double>(packet_->duration) * av_q2d(demuxer_.track().time_base);
  const long frames = std::lround(std::clamp<double>(duration / kAmrFrameSeconds, 1, kMaxAmrFramesInPacket));
  const int type = packet_->data[0] >> 3 & 15;
  const bool is_reserved = type == 12 || type == 13;
  if (is_reserved || packet_->size > frames * kMaxAmrSilenceBytes * channels()) return false;
  av_frame_unref(frame_.get());
  frame_->format = codec_->sample_fmt;
  frame_->sample_rate = codec_->sample_rate;
  frame_->nb_samples = static_cast<int>(frames * std::lround(kAmrFrameSeconds * codec_->sample_rate));
  frame_->best_effort_timestamp = packet_->pts;
  if (av_channel_layout_copy(&frame_->ch_layout, &codec_->ch_layout) < 0) return false;
  return av_frame_get_buffer(frame_.get(), 0) >= 0 &&
         av_samples_set_silence(frame_->extended_data, 0, frame_->nb_samples, channels(), codec_->sample_fmt) >= 0;
}

void TrackDecoder::time_frame() {
  if (first_rate_ == 0) first_rate_ = frame_->sample_rate;
  // FFmpeg makes up the timestamps of a frame stream by counting packets. Those of Ogg count samples, and FFmpeg reads
  // them as if all parts of a chain had the first rate.
  has_timestamps_ = !frame_stream_ && (!demuxer_.is_ogg() || frame_->sample_rate == first_rate_);
  timing_ = {.duration = frame_->sample_rate > 0 ? static_cast<double>(frame_->nb_samples) / frame_->sample_rate : 0,
             .follows_error = std::exchange(has_error_, false),
             .undecoded = std::exchange(failed_seconds_, 0)};
  if (has_timestamps_ && frame_->best_effort_timestamp != AV_NOPTS_VALUE) {
    timing_.timestamp = static_cast<double>(frame_->best_effort_timestamp) * av_q2d(demuxer_.track().time_base);
  }
  const FrameStream::Frame bytes = frame_stream_ ? frame_stream_->note_decoded() : FrameStream::Frame{uncounted_bytes_};
  uncounted_bytes_ = 0;
  // A frame just after a hole may be garbage that happened to decode, whose size says nothing about the bit rate.
  if (bytes.lost_before > 0) {
    timing_.undecoded = std::max(seconds_of(bytes.lost_before + bytes.size) - timing_.duration, 0.0);
    estimated_seconds_ += timing_.undecoded;
    return;
  }
  if (frame_stream_) timing_.undecoded = 0;
  const double fading = std::max(1 - timing_.duration / kBitRateMemorySeconds, 0.0);
  decoded_bytes_ = decoded_bytes_ * fading + static_cast<double>(bytes.size);
  decoded_seconds_ = decoded_seconds_ * fading + timing_.duration;
}

double TrackDecoder::seconds_of(std::int64_t bytes) const {
  if (bytes == 0) return 0;
  // The average that an MP3's header gives is the better guide while little of the file has been decoded.
  const bool has_average = frame_stream_ && demuxer_.stated_seconds() && decoded_seconds_ < kBitRateMemorySeconds / 2;
  double rate = static_cast<double>(demuxer_.track().codecpar->bit_rate) / 8;
  if (decoded_seconds_ > 0 && (!has_average || rate <= 0)) rate = decoded_bytes_ / decoded_seconds_;
  if (rate <= 0) return 0;
  return static_cast<double>(bytes) / std::max(rate, kMinBytesPerSecond);
}

MissingEnd TrackDecoder::find_missing_end(const Timeline& timeline) {
  if (frame_stream_) return find_end_of_frame_stream(timeline.due());
  // The demuxer measures from the end of the last packet, whether or not that gave sound.
  const std::optional<double> reached =
      has_timestamps_ ? std::optional(timeline.due() + failed_seconds_) : std::nullopt;
  MissingEnd end = demuxer_.find_missing_end(reached, timeline.sound());
  end.seconds += failed_seconds_;
  return end;
}

MissingEnd TrackDecoder::find_end_of_frame_stream(double reached) {
  const double error = estimated_seconds_ * kMaxEstimateError;
  // The header of joined files states the length of the first alone.
  const std::optional<double> stated = demuxer_.stated_seconds();
  if (!stated || reached > *stated + kMinLostSeconds + error)
    return {seconds_of(frame_stream_->count_lost_at_end()), frame_stream_->ends_in_torn_frame()};
  return {*stated - reached > error ? *stated - reached : 0};
}

}  // namespace fluister
