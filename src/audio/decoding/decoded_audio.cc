#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "audio/decoding/channel_watch.h"
#include "audio/decoding/demuxer.h"
#include "audio/decoding/lost_spans.h"
#include "audio/decoding/resampler.h"
#include "audio/decoding/sound_tracks.h"
#include "audio/decoding/timeline.h"
#include "audio/decoding/track_decoder.h"
#include "fluister/audio.h"

namespace fluister {
namespace {

// Holds one frame of a file's sound at a time.
class DecodedAudio final : public AudioSource {
 public:
  DecodedAudio(const ByteSource& source, AudioOptions options)
      : options_(std::move(options)),
        demuxer_(source, options_.track, options_.cancellation),
        decoder_(demuxer_),
        timeline_(demuxer_.clock(), [this](double gap) { return demuxer_.find_damage(gap, timeline_.sound()); }),
        resampler_(demuxer_.name()) {
    if (options_.channel) chosen_channel_ = {*options_.channel};
    warn_of_other_tracks();
    refill();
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
    for (const std::string& warning : std::exchange(warnings_, {})) say(options_.on_warning, "{}", warning);
    return filled;
  }

  std::optional<double> expected_seconds() const override { return demuxer_.expected_seconds(); }
  int channels() const override { return decoder_.channels(); }
  std::vector<TimeRange> lost_spans() const override { return lost_.spans(); }
  std::vector<SoundTrack> tracks() const override { return demuxer_.tracks(); }
  int track() const override { return demuxer_.track_number(); }

 private:
  // Replaces ready_ with the next samples. Returns false at the end.
  bool refill() {
    samples_before_ += std::ssize(ready_);
    ready_.clear();
    taken_ = 0;
    while (ready_.empty()) {
      if (silence_ > 0) {
        ready_.resize(std::min<std::int64_t>(silence_, kSampleRate));
        silence_ -= std::ssize(ready_);
      } else if (!after_silence_.empty()) {
        ready_.swap(after_silence_);
      } else if (ended_) {
        return false;
      } else if (decoder_.advance()) {
        take_frame(decoder_.frame());
      } else {
        finish();
      }
    }
    return true;
  }

  void take_frame(const AVFrame& frame) {
    const Timeline::Gap gap = timeline_.place(decoder_.timing());
    silence_ = std::llround(gap.silence * kSampleRate);
    if (silence_ > 0) resampler_.flush(ready_);
    if (gap.lost > 0) lost_.add({std::max(seconds() - gap.lost, 0.0), seconds()});
    if (!timeline_.is_clock_in_doubt()) warn_once_of_new_clock();
    note_channel_count(frame.ch_layout.nb_channels);
    resampler_.append(frame, choose_channels(frame), silence_ > 0 ? after_silence_ : ready_);
  }

  void finish() {
    ended_ = true;
    resampler_.flush(ready_);
    const MissingEnd missing = decoder_.find_missing_end(timeline_);
    // Stated lengths are often a few packets off, and every captured stream ends in a torn frame.
    const bool lacks_end = missing.seconds >= kMinLostSeconds;
    if (timeline_.sound() == 0 && (lacks_end || missing.is_open || decoder_.ended_with_error())) {
      fail(ErrorKind::bad_audio, "{} is damaged or cut short: none of its sound can be decoded. Get a new copy.",
           demuxer_.name());
    }
    warn_once_of_new_clock();
    if (lacks_end) lost_.add({seconds(), seconds() + missing.seconds});
    if (missing.is_open) lost_.note_cut(seconds());
    if (const std::optional<std::string> warning = lost_.warning(demuxer_.name())) warnings_.push_back(*warning);
  }

  void warn_once_of_new_clock() {
    if (!timeline_.first_jump() || std::exchange(warned_of_clock_, true)) return;
    warn(
        "The timestamps of {} jump at {:.1f} s. The jump is taken for a new clock, so later times may differ from a "
        "player's.",
        demuxer_.name(), *timeline_.first_jump());
  }

  void note_channel_count(int count) {
    if (first_channels_ == 0) first_channels_ = count;
    if (options_.channel && count > first_channels_ && !std::exchange(warned_of_channels_, true)) {
      warn("From {:.1f} s, {} has {} channels instead of {}. The speech may be in another.", seconds(), demuxer_.name(),
           count, first_channels_);
    }
  }

  // Empty for the usual mix of all.
  const std::vector<int>& choose_channels(const AVFrame& frame) {
    if (options_.channel) return chosen_channel_;
    channel_watch_.listen(frame);
    if (!channel_watch_.channels_to_mix().empty() && !std::exchange(warned_of_cancelling_, true)) {
      warn("{} channels of {} cancel when they are mixed, from {:.1f} s. Only the first {}is used while they do.",
           frame.ch_layout.nb_channels == 2 ? "The two" : "Two", demuxer_.name(), seconds(),
           frame.ch_layout.nb_channels == 2 ? "" : "of them ");
    }
    return channel_watch_.channels_to_mix();
  }

  void warn_of_other_tracks() {
    const std::vector<SoundTrack>& all = demuxer_.tracks();
    if (options_.track || all.size() < 2) return;
    warn("{} has {} sound tracks, and only track {} is transcribed. Use --track all, or --track to choose another: {}.",
         demuxer_.name(), all.size(), track(), list_tracks(all, track()));
  }

  // Warnings wait for read(), because a caller may open a file before it has a place for them.
  template <typename... Arguments>
  void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    warnings_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  // Where the next frame starts.
  double seconds() const { return static_cast<double>(samples_before_ + std::ssize(ready_) + silence_) / kSampleRate; }

  AudioOptions options_;
  Demuxer demuxer_;
  TrackDecoder decoder_;
  Timeline timeline_;
  LostSpans lost_;
  ChannelWatch channel_watch_;
  std::vector<int> chosen_channel_;
  Resampler resampler_;

  // What is still to be read, in this order. Silence is only counted, since a gap can last an hour.
  std::vector<std::int16_t> ready_;
  std::int64_t silence_ = 0;
  std::vector<std::int16_t> after_silence_;
  std::size_t taken_ = 0;            // Of ready_.
  std::int64_t samples_before_ = 0;  // The position of ready_[0].
  bool ended_ = false;

  std::vector<std::string> warnings_;
  int first_channels_ = 0;
  bool warned_of_channels_ = false;
  bool warned_of_cancelling_ = false;
  bool warned_of_clock_ = false;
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
