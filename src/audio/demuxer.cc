#include "audio/demuxer.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

namespace fluister {
namespace {

constexpr int kBufferSize = 1 << 16;
// Some formats find their way again after damage. Others repeat their error for ever.
constexpr int kMostErrorsInARow = 1000;
// Sound files may state a length that is a few packets off.
constexpr double kLengthToleranceSeconds = 0.5;

// Writers that cannot go back to the header leave zero, the largest size, or one just about 2 GiB.
bool is_placeholder_size(std::uint32_t size) {
  return size == 0 || size >= 0xffff0000 || (size >= 0x7fff0000 && size <= 0x80000000);
}

bool has_known_sound(const AVStream* stream) {
  return stream->codecpar->ch_layout.nb_channels > 0 && stream->codecpar->sample_rate > 0;
}

// As the ffmpeg program chooses. av_find_best_stream() goes by bit rate, which may be a commentary's.
auto merit_of(const AVStream* stream) {
  const auto is = [&](int disposition) { return (stream->disposition & disposition) != 0; };
  return std::tuple(has_known_sound(stream), avcodec_find_decoder(stream->codecpar->codec_id) != nullptr,
                    is(AV_DISPOSITION_DEFAULT), !is(AV_DISPOSITION_HEARING_IMPAIRED | AV_DISPOSITION_VISUAL_IMPAIRED),
                    stream->codecpar->ch_layout.nb_channels);
}

}  // namespace

Demuxer::Demuxer(const ByteSource& source, std::optional<int> track, const Cancellation* cancellation)
    : bytes_(source, cancellation), cancellation_(cancellation) {
  static std::once_flag silenced;
  std::call_once(silenced, av_log_set_level, AV_LOG_QUIET);

  open_container(source);
  ignore_placeholder_length();
  // This can fail over a track that we do not need, so find_track() judges the result.
  avformat_find_stream_info(format_.get(), nullptr);
  throw_if_interrupted();
  track_ = find_track(track);
  discard_other_tracks();
}

void Demuxer::open_container(const ByteSource& source) {
  // FFmpeg never opens this address. It takes a hint from the extension, and finds a playlist's parts beside it.
  const std::string address = source.path ? "file:" + source.path->string() : "";

  std::unique_ptr<void, decltype(&av_free)> buffer(allocated(av_malloc(kBufferSize)), av_free);
  io_.reset(allocated(avio_alloc_context(static_cast<std::uint8_t*>(buffer.get()), kBufferSize, 0, this, read_bytes,
                                         nullptr, bytes_.seekable() ? seek_bytes : nullptr)));
  std::ignore = buffer.release();

  format_.reset(allocated(avformat_alloc_context()));
  format_->pb = io_.get();
  format_->interrupt_callback = {is_cancelled, this};
  format_->protocol_whitelist = allocated(av_strdup(source.path && !source.stands_alone ? "file" : "none"));

  // Or a broadcast's sound would end where it gets another packet id.
  AVDictionary* settings = nullptr;
  av_dict_set(&settings, "merge_pmt_versions", "1", 0);
  AVFormatContext* format = format_.release();  // A failed open frees it.
  const int status = avformat_open_input(&format, address.c_str(), nullptr, &settings);
  av_dict_free(&settings);
  format_.reset(format);
  throw_if_interrupted();
  if (bytes_.beginning().empty())
    fail(ErrorKind::bad_audio, "{} is empty. Check the program or download that made it.", name());
  if (status < 0) fail_as_unreadable();
}

// FFmpeg would stop at a WAV's placeholder length, or call its last packet corrupt for falling short of it.
void Demuxer::ignore_placeholder_length() {
  if (!is_format("wav")) return;
  // The header has just been read, and it ends with the data chunk's name and size.
  const std::string_view beginning = bytes_.beginning();
  const std::int64_t end = avio_tell(io_.get());
  if (end < 8 || end > std::ssize(beginning) || beginning.substr(end - 8, 4) != "data") return;
  const std::uint32_t size = AV_RL32(&beginning[end - 4]);
  // RF64 has the largest size here and the true one elsewhere, which then gives the track its duration.
  const bool has_duration = format_->nb_streams > 0 && format_->streams[0]->duration > 0;
  open_ended_ = is_placeholder_size(size) && (!has_duration || size != 0xffffffff);
  if (open_ended_) av_opt_set_int(format_->priv_data, "ignore_length", 1, 0);
}

AVStream* Demuxer::find_track(std::optional<int> number) const {
  std::vector<AVStream*> sounds(format_->streams, format_->streams + format_->nb_streams);
  std::erase_if(sounds, [](const AVStream* stream) { return stream->codecpar->codec_type != AVMEDIA_TYPE_AUDIO; });
  if (sounds.empty()) fail(ErrorKind::bad_audio, "{} has no sound track. Give a file with sound.", name());
  if (!number) {
    AVStream* best = *std::ranges::max_element(sounds, {}, merit_of);  // The first of equals.
    // A broadcast's sound may start after the part that was probed.
    if (!has_known_sound(best) && !may_change_clocks()) fail_as_unreadable();
    return best;
  }
  if (*number >= 0 && *number < std::ssize(sounds)) return sounds[*number];
  std::string known;
  for (std::size_t i = 0; i < sounds.size(); ++i) {
    const AVDictionaryEntry* language = av_dict_get(sounds[i]->metadata, "language", nullptr, 0);
    known += fmt::format("{}{}{}", i == 0 ? "" : ", ", i, language ? fmt::format(" ({})", language->value) : "");
  }
  fail(ErrorKind::bad_audio, "{} has no sound track {}. Choose from: {}.", name(), *number, known);
}

void Demuxer::discard_other_tracks() {
  // Where the only length is the whole file's, a video's pictures must show whether it was reached.
  // ASF gives that length to every track.
  if (track_->duration <= 0 || is_format("asf")) return;
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    if (stream != track_) stream->discard = AVDISCARD_ALL;
  }
}

std::optional<double> Demuxer::expected_seconds() const {
  if (open_ended_ && !bytes_.seekable()) return std::nullopt;
  if (track_->duration > 0) return static_cast<double>(track_->duration) * av_q2d(track_->time_base);
  if (format_->duration > 0) return static_cast<double>(format_->duration) / AV_TIME_BASE;
  return std::nullopt;
}

double Demuxer::start_seconds() const {
  return format_->start_time == AV_NOPTS_VALUE ? 0 : static_cast<double>(format_->start_time) / AV_TIME_BASE;
}

// Ogg has the flag for chained files, whose clocks only go back.
bool Demuxer::may_change_clocks() const {
  return (format_->iformat->flags & AVFMT_TS_DISCONT) != 0 && !is_format("ogg");
}

bool Demuxer::counts_samples() const { return is_format("aac") || is_format("ogg"); }

bool Demuxer::read(AVPacket& packet) {
  for (int errors = 0; errors < kMostErrorsInARow;) {
    av_packet_unref(&packet);
    const int status = av_read_frame(format_.get(), &packet);
    throw_if_interrupted();
    if (status >= 0) {
      note_time(packet);
      if (packet.stream_index != track_->index || packet.size == 0) continue;
      has_read_packet_ = true;
      if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0 && !open_ended_) damaged_ = true;
      return true;
    }
    if (status == AVERROR(EAGAIN)) continue;
    if (status == AVERROR_EOF && !ended_early()) return false;
    if (!has_read_packet_ && !bytes_.seekable()) {
      fail(ErrorKind::bad_audio,
           "The sound of {} cannot be reached through a pipe, as happens with an MP4 whose index is at its end. "
           "Save it to a file and name that.",
           name());
    }
    damaged_ = true;
    if (status == AVERROR_EOF) return false;
    ++errors;
  }
  return false;
}

void Demuxer::note_time(const AVPacket& packet) {
  const std::int64_t start = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  if (start == AV_NOPTS_VALUE) return;
  const double end = static_cast<double>(start) + static_cast<double>(packet.duration);
  const double tick = av_q2d(format_->streams[packet.stream_index]->time_base);
  seconds_reached_ = std::max(seconds_reached_.value_or(0.0), end * tick);
}

bool Demuxer::ended_early() const {
  // A guess from the bit rate proves nothing.
  const bool length_is_stated = !open_ended_ && format_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
  if (!length_is_stated || (has_read_packet_ && !seconds_reached_)) return false;
  return seconds_reached_.value_or(0.0) + kLengthToleranceSeconds < expected_seconds().value_or(0.0);
}

void Demuxer::throw_if_interrupted() const {
  throw_if_cancelled(cancellation_);
  if (failure_) std::rethrow_exception(failure_);
}

void Demuxer::fail_as_unreadable() const {
  fail(ErrorKind::bad_audio,
       "{} is not audio or video that FFmpeg can read. Check that it is the right file, complete, and local.", name());
}

int Demuxer::read_bytes(void* demuxer, std::uint8_t* bytes, int size) noexcept {
  auto& self = *static_cast<Demuxer*>(demuxer);
  try {
    const std::size_t count = self.bytes_.read({bytes, static_cast<std::size_t>(size)});
    return count == 0 ? AVERROR_EOF : static_cast<int>(count);
  } catch (...) {
    self.failure_ = std::current_exception();
    return AVERROR_EXIT;
  }
}

std::int64_t Demuxer::seek_bytes(void* demuxer, std::int64_t offset, int whence) noexcept {
  auto& self = *static_cast<Demuxer*>(demuxer);
  try {
    if ((whence & AVSEEK_SIZE) != 0) return self.bytes_.size();
    // FFmpeg turns every other seek into one from the start.
    return (whence & ~AVSEEK_FORCE) == SEEK_SET && self.bytes_.seek(offset) ? offset : AVERROR(EINVAL);
  } catch (...) {
    self.failure_ = std::current_exception();
    return AVERROR_EXIT;
  }
}

int Demuxer::is_cancelled(void* demuxer) noexcept {
  const Cancellation* cancellation = static_cast<Demuxer*>(demuxer)->cancellation_;
  return cancellation != nullptr && cancellation->requested() ? 1 : 0;
}

}  // namespace fluister
