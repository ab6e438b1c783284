#include "audio/decoding/demuxer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "audio/decoding/lost_spans.h"
#include "audio/decoding/refusal.h"
#include "audio/decoding/sound_tracks.h"

namespace fluister {
namespace {

constexpr int kBufferSize = 1 << 16;
constexpr int kRawPacketSize = 4096;
// Some formats find their way again after damage. Others repeat their error for ever, without reading on.
constexpr int kMaxErrorsInOnePlace = 1000;
constexpr int kMaxAsfRestarts = 1000;
// Sound that stops this long before the picture was not stopped by the cut that ends both.
constexpr double kMaxInterleaveSeconds = 10;
constexpr auto kPlaceholderSizes = std::to_array<double>({0x7f000000, 0x7fffffff, 0xffffffff});
constexpr double kPlaceholderSlack = 8192;  // Writers subtract their header, and round to whole blocks.
// Of W64, CAF and AIFF.
constexpr auto kChunkedSignatures = std::to_array<std::string_view>({"riff", "caff", "FORM"});
constexpr std::string_view kAsfSignature = "\x30\x26\xb2\x75\x8e\x66\xcf\x11";

}  // namespace

Demuxer::Demuxer(const ByteSource& source, std::optional<int> track, const Cancellation* cancellation)
    : bytes_(source, cancellation), cancellation_(cancellation) {
  static std::once_flag silenced;
  std::call_once(silenced, av_log_set_level, AV_LOG_QUIET);

  open_container(source);
  data_start_ = packets_end_ = avio_tell(io_.get());
  damage_finder_.emplace(*format_, bytes_);
  if (is_format("wav")) take_over_wav_length();
  probe_streams();
  choose_track(track);
  discard_other_tracks();
}

int Demuxer::try_to_open(const ByteSource& source, int seekable) {
  // FFmpeg never opens this address. It takes a hint from the extension, and finds a playlist's parts beside it.
  const std::string address = source.path ? "file:" + source.path->string() : "";

  std::unique_ptr<void, decltype(&av_free)> buffer(allocated(av_malloc(kBufferSize)), av_free);
  io_.reset(allocated(avio_alloc_context(static_cast<std::uint8_t*>(buffer.get()), kBufferSize, 0, this, read_bytes,
                                         nullptr, seek_bytes)));
  std::ignore = buffer.release();
  io_->seekable = seekable;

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
  return status;
}

void Demuxer::open_container(const ByteSource& source) {
  int status = try_to_open(source, bytes_.seekable() ? AVIO_SEEKABLE_NORMAL : 0);
  // Where it can seek, FFmpeg looks for chunks after the stated end of the sound. After a stale size it finds more
  // sound there, and may refuse the file for that. As a stream, the header is read only as far as the sound.
  const bool has_chunks = std::ranges::any_of(
      kChunkedSignatures, [&](std::string_view signature) { return bytes_.beginning().starts_with(signature); });
  if (status < 0 && has_chunks && bytes_.seekable() && bytes_.seek(0)) status = try_to_open(source, 0);
  if (bytes_.beginning().empty())
    fail(ErrorKind::bad_audio, "{} is empty. Check the program or download that made it.", name());
  if (status < 0) refuse_as_unreadable(bytes_, status);
  // Probing can take the compressed speech of a dictation for some other format.
  if (!is_format("dss") && !is_format("ds2")) refuse_if_dictation(bytes_);
}

// FFmpeg would stop at the size in the header. It is told to read on for ever, from bytes that end with the sound.
void Demuxer::take_over_wav_length() {
  std::optional<DataChunk> chunk = DataChunk::of_wav(bytes_, data_start_);
  if (!chunk || !restart_at(data_start_)) return;
  data_chunk_ = chunk;
  av_opt_set_int(format_->priv_data, "ignore_length", 1, 0);
}

void Demuxer::probe_streams() {
  // The ADTS demuxer finds whole frames by itself. The parser would hide where they were, and so what was skipped. It
  // is needed only for the bit rate, from which FFmpeg estimates the length of a file.
  constexpr int kUnparsed = AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
  if (is_format("aac") && !bytes_.seekable()) format_->flags |= kUnparsed;
  // This can fail over a track that we do not need, so choose_track() judges the result.
  avformat_find_stream_info(format_.get(), nullptr);
  throw_if_interrupted();
  if (is_format("aac") && bytes_.seekable() && restart_at(data_start_)) {
    avformat_flush(format_.get());
    format_->flags |= kUnparsed;
  }
}

void Demuxer::choose_track(std::optional<int> number) {
  const std::vector<AVStream*> sounds = sound_streams(*format_);
  if (sounds.empty()) {
    refuse_if_unfinished(bytes_);
    fail(ErrorKind::bad_audio, "{} has no sound track. Give a file with sound.", name());
  }
  for (const AVStream* stream : sounds) tracks_.push_back(describe_track(*stream));
  track_number_ = number ? *number : main_track(sounds);
  if (track_number_ < 0 || track_number_ >= std::ssize(sounds)) {
    fail(ErrorKind::bad_audio, "{} has no sound track {}. Choose from: {}.", name(), *number, list_tracks(tracks_));
  }
  track_ = sounds[track_number_];
  // A broadcast's sound may start after the part that was probed.
  const bool is_broadcast = (format_->iformat->flags & AVFMT_TS_DISCONT) != 0 && !is_ogg();
  if (!number && !has_known_sound(track_) && !is_broadcast) refuse_as_unreadable(bytes_);
}

void Demuxer::discard_other_tracks() {
  // Where the only length is the whole file's, a video's pictures must show whether it was reached.
  if (!has_own_duration()) return;
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    if (stream != track_) stream->discard = AVDISCARD_ALL;
  }
}

// ASF gives the file's length to every track, and so does FFmpeg to a Matroska track that starts late.
bool Demuxer::has_own_duration() const { return track_->duration > 0 && !damage_finder_->needs_all_tracks(); }

// Drops what FFmpeg has buffered. Unlike avio_seek(), this can go back in a pipe.
bool Demuxer::restart_at(std::int64_t position) {
  if (!bytes_.seek(position)) return false;
  avio_flush(io_.get());
  io_->pos = position;
  io_->eof_reached = 0;
  return true;
}

std::optional<double> Demuxer::expected_seconds() const {
  if (data_chunk_ && data_chunk_->is_open_ended()) {
    const auto bits = static_cast<double>(bytes_.size() - data_start_) * 8;
    if (!bytes_.seekable() || track_->codecpar->bit_rate <= 0) return std::nullopt;
    return bits / static_cast<double>(track_->codecpar->bit_rate);
  }
  if (track_->duration > 0) return static_cast<double>(track_->duration) * av_q2d(track_->time_base);
  if (format_->duration > 0) return static_cast<double>(format_->duration) / AV_TIME_BASE;
  return std::nullopt;
}

std::optional<double> Demuxer::stated_seconds() const {
  // FFmpeg takes the length of an Ogg file from its last page, which may be of another part of a chain.
  const bool is_stated = format_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM;
  // An AVI file that was written to a pipe has placeholders for its size and its length.
  if (is_format("avi") && bytes_.beginning().find("\xff\xff\xff\xff") == 4) return std::nullopt;
  return is_stated && !data_chunk_ && !is_ogg() && !has_placeholder_length() ? expected_seconds() : std::nullopt;
}

// A program that writes AIFF to a pipe states a size that it will never reach, and a FLAC encoder copies such a size
// from a piped WAV.
bool Demuxer::has_placeholder_length() const {
  if (!is_format("aiff") && !is_format("flac")) return false;
  const AVCodecParameters& codec = *track_->codecpar;
  const int bits = std::max(codec.bits_per_raw_sample, codec.bits_per_coded_sample);
  const double bytes = expected_seconds().value_or(0) * codec.sample_rate * codec.ch_layout.nb_channels * bits / 8;
  return std::ranges::any_of(kPlaceholderSizes,
                             [&](double size) { return std::abs(bytes - size) <= kPlaceholderSlack; });
}

Timeline::Clock Demuxer::clock() const {
  Timeline::Clock clock = {.restarts = is_ogg()};
  if (format_->start_time != AV_NOPTS_VALUE) clock.start = static_cast<double>(format_->start_time) / AV_TIME_BASE;
  // A fragmented MP4 in a pipe has only the length of the fragments so far.
  if (stated_seconds() && format_->duration > 0 && (bytes_.seekable() || !is_format("mov"))) {
    clock.stated_end = std::max(clock.start, 0.0) + static_cast<double>(format_->duration) / AV_TIME_BASE;
  }
  return clock;
}

bool Demuxer::read(AVPacket& packet) {
  for (int errors = 0; errors < kMaxErrorsInOnePlace;) {
    const std::int64_t position = bytes_.position();
    const int status = read_packet(packet);
    throw_if_interrupted();
    if (status >= 0) {
      if (go_back_in_asf(&packet)) continue;
      note_packet(packet);
      if (packet.stream_index == track_->index && packet.size > 0) return true;
      continue;
    }
    if (status == AVERROR(EAGAIN)) continue;
    if (!has_read_packet_ && !bytes_.seekable() && is_format("mov") && (status != AVERROR_EOF || stated_seconds())) {
      fail(ErrorKind::bad_audio,
           "The sound of {} cannot be reached through a pipe, as happens with an MP4 whose index is at its end. "
           "Save it to a file and name that.",
           name());
    }
    if (status == AVERROR_EOF) {
      if (read_on_after_stated_size() || go_back_in_asf(nullptr)) continue;
      return false;
    }
    has_error_ = true;
    errors = bytes_.position() > position ? 0 : errors + 1;
  }
  gave_up_ = true;
  return false;
}

int Demuxer::read_packet(AVPacket& packet) {
  av_packet_unref(&packet);
  if (!reads_raw_samples_) return av_read_frame(format_.get(), &packet);
  const int block = track_->codecpar->block_align;
  const int status = av_get_packet(io_.get(), &packet, std::max(kRawPacketSize / block, 1) * block);
  packet.stream_index = track_->index;
  return status;
}

// The demuxers of AIFF, CAF and W64 cannot be told to ignore a stale size. But PCM needs no demuxer to be read on.
bool Demuxer::read_on_after_stated_size() {
  const AVCodecParameters& codec = *track_->codecpar;
  if (data_chunk_ || av_get_exact_bits_per_sample(codec.codec_id) < 8 || codec.block_align <= 0) return false;
  if (!is_format("aiff") && !is_format("caf") && !is_format("w64")) return false;
  // A file that falls short of its stated length has nothing after it.
  if (packets_end_ >= bytes_.size() && bytes_.peek(packets_end_, 1).empty()) return false;
  if (!restart_at(packets_end_)) return false;
  using enum DataChunk::Layout;
  data_chunk_.emplace(bytes_,
                      is_format("aiff")  ? big_endian
                      : is_format("caf") ? caf
                                         : wave64,
                      data_start_, packets_end_ - data_start_);
  reads_raw_samples_ = true;
  return true;
}

// The ASF demuxer believes the length in a damaged packet, and then skips intact ones, up to the whole rest of the
// file.
bool Demuxer::go_back_in_asf(const AVPacket* next) {
  const std::optional<std::int64_t> position = damage_finder_->find_unread_asf_packet(next);
  if (!position || ++asf_restarts_ > kMaxAsfRestarts) return false;
  // Only a seek makes it forget that packet. One to the start reads nothing, and so succeeds even in a pipe.
  return av_seek_frame(format_.get(), track_->index, 0, 0) >= 0 && restart_at(*position);
}

void Demuxer::note_packet(const AVPacket& packet) {
  const bool is_of_track = packet.stream_index == track_->index;
  damage_finder_->note_packet(packet, is_of_track);
  if (is_of_track && packet.size > 0) {
    has_read_packet_ = true;
    packets_end_ = packet.pos + packet.size;
    // The last packet of a data chunk is marked corrupt merely for being short.
    if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0 && !data_chunk_) has_error_ = true;
  }
  const std::int64_t start = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  if (start == AV_NOPTS_VALUE) return;
  const double ticks = static_cast<double>(start) + static_cast<double>(packet.duration);
  const double end = ticks * av_q2d(format_->streams[packet.stream_index]->time_base);
  if (is_of_track) {
    track_reached_ = end;
  } else {
    file_reached_ = std::max(file_reached_, end);
  }
}

bool Demuxer::take_error() { return std::exchange(has_error_, false); }

std::optional<double> Demuxer::find_damage(double gap, double sound) {
  const auto bytes = static_cast<double>(damage_finder_->bytes_so_far());
  const std::optional<std::int64_t> skipped = damage_finder_->find_damage(gap / (sound + gap) * bytes);
  if (!skipped) return std::nullopt;
  const double intact = bytes - static_cast<double>(*skipped);
  return intact > 0 ? sound * static_cast<double>(*skipped) / intact : 0;
}

MissingEnd Demuxer::find_missing_end(std::optional<double> reached, double sound) {
  const auto seconds_of = [&](std::int64_t missing, std::int64_t read) {
    return missing > 0 && read > 0 ? sound * static_cast<double>(missing) / static_cast<double>(read) : 0;
  };
  if (data_chunk_) {
    const std::int64_t missing = data_chunk_->missing_bytes();
    return {seconds_of(missing, bytes_.position() - data_start_), missing > 0 && sound == 0};
  }
  const DamageFinder::Ending ending = damage_finder_->find_ending();
  if (ending.missing_bytes > 0) return {seconds_of(ending.missing_bytes, damage_finder_->bytes_so_far())};
  // A program that writes Matroska to a pipe can only guess the length.
  if (ending.is_complete) return {};
  const bool stopped_early = gave_up_ && !bytes_.peek(avio_tell(io_.get()), 1).empty();
  const std::int64_t unread = std::max(ending.unread_bytes, stopped_early ? bytes_.size() - packets_end_ : 0);
  MissingEnd end = {seconds_of(unread, damage_finder_->bytes_so_far()), ending.is_cut || stopped_early};
  if (!reached) return end;
  // The last packet may last longer than its sound, and many formats do not say how long a packet lasts.
  const double track_end = std::max(*reached, track_reached_.value_or(*reached));
  if (ending.stated_end) {
    const double stated = static_cast<double>(*ending.stated_end) * av_q2d(track_->time_base) - track_end;
    end.seconds = std::max(end.seconds, stated);
  }
  // A fragmented MP4 states only the length of the fragments that could be read.
  if (!stated_seconds() || (is_format("mov") && end.seconds > 0)) return end;
  return compare_with_stated_length(track_end, unread);
}

MissingEnd Demuxer::compare_with_stated_length(double reached, std::int64_t unread_bytes) const {
  const double stated = *stated_seconds();
  if (has_own_duration()) return {std::max(stated - reached, 0.0)};
  if (stated - (unread_bytes > 0 ? reached : std::max(reached, file_reached_)) < kMinLostSeconds) return {};
  // The file is cut, but its sound may have ended before that. Matroska muxers note each track's length in a tag.
  std::int64_t microseconds = 0;
  const AVDictionaryEntry* tag = av_dict_get(track_->metadata, "DURATION", nullptr, AV_DICT_IGNORE_SUFFIX);
  if (tag != nullptr && av_parse_time(&microseconds, tag->value, 1) >= 0) {
    const double own = std::min(static_cast<double>(microseconds) / AV_TIME_BASE, stated);
    if (own > reached - kMinLostSeconds) return {std::max(own - reached, 0.0)};
  }
  if (file_reached_ - reached > kMaxInterleaveSeconds) return {.is_open = true};
  return {stated - reached};
}

void Demuxer::throw_if_interrupted() const {
  throw_if_cancelled(cancellation_);
  if (failure_) std::rethrow_exception(failure_);
}

int Demuxer::read_bytes(void* demuxer, std::uint8_t* bytes, int size) noexcept {
  auto& self = *static_cast<Demuxer*>(demuxer);
  try {
    const std::span buffer(bytes, static_cast<std::size_t>(size));
    const std::size_t count = self.data_chunk_ ? self.data_chunk_->read(buffer) : self.bytes_.read(buffer);
    return count == 0 ? AVERROR_EOF : static_cast<int>(count);
  } catch (...) {
    self.failure_ = std::current_exception();
    return AVERROR_EXIT;
  }
}

std::int64_t Demuxer::seek_bytes(void* demuxer, std::int64_t offset, int whence) noexcept {
  auto& self = *static_cast<Demuxer*>(demuxer);
  try {
    // To FFmpeg a size of 0 is an unknown one. It drops the length in an MP3's header if asking for the size fails, and
    // that in an ASF header if the size differs from the header's, which is just when the length shows a loss.
    const bool hides_size = !self.bytes_.seekable() || self.bytes_.beginning().starts_with(kAsfSignature);
    if ((whence & AVSEEK_SIZE) != 0) return hides_size ? 0 : self.bytes_.size();
    if (!self.bytes_.seekable()) return AVERROR(ESPIPE);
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
