#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/cancellation.h"
#include "fluister/export.h"
#include "fluister/transcript.h"

namespace fluister {

inline constexpr int kSampleRate = 16000;

// One audio track of a file. The language and the title come from the file's metadata, and may be empty.
struct SoundTrack {
  std::string language;
  std::string title;
  int channels = 0;
  bool is_decodable = true;
};

// A stream of mono samples at kSampleRate, nominally in [-1, 1].
class FLUISTER_API AudioSource {
 public:
  virtual ~AudioSource() = default;

  // Fills `samples` and returns how many were written. The count is less than samples.size() only at the end of the
  // stream.
  virtual std::size_t read(std::span<float> samples) = 0;

  // The duration that the container reports. Use it only for a progress bar, because headers can be wrong.
  virtual std::optional<double> expected_seconds() const { return std::nullopt; }

  // The number of channels that the audio had before it was mixed down to mono.
  virtual int channels() const { return 1; }

  // The spans that were found unreadable so far, sorted and not overlapping, in seconds on the timeline of the samples
  // that read() returns. Audio that is lost inside the stream is replaced by silence, and losses that lie close
  // together share a span. The missing end of a truncated file lies after the last sample, and is known once read() has
  // reached the end. Losses that add up to less than half a second are not listed. If a file breaks off and does not
  // say how much is missing, the last span starts there and has no length.
  virtual std::vector<TimeRange> lost_spans() const { return {}; }

  // All audio tracks of the file, indexed like AudioOptions::track. Empty if the samples do not come from a file.
  virtual std::vector<SoundTrack> tracks() const { return {}; }
  // The number of the track that is being read.
  virtual int track() const { return 0; }
};

struct AudioOptions {
  // Tracks and channels are numbered from 0.
  std::optional<int> track;    // An index among the audio tracks. None: the file's main track.
  std::optional<int> channel;  // None: mix all channels, but use only the first of two that would cancel out.

  // Called from within read() if the file has other audio tracks, channels that cancel out, or timestamps that jump.
  // Lost audio is reported once, when read() reaches the end.
  std::function<void(std::string_view)> on_warning;
  const Cancellation* cancellation = nullptr;
};

// Whether `path` has the extension of an audio or video format. Use it to pick such files from a folder.
FLUISTER_API bool is_media_name(const std::filesystem::path& path);

// Opens a local audio or video file, which is decoded as it is read. Throws at once if the file has no decodable audio.
// Supports up to 64 channels and sample rates from 1 to 3072 kHz. The first call turns off FFmpeg's log for the whole
// process.
FLUISTER_API std::unique_ptr<AudioSource> open_audio(const std::filesystem::path& path,
                                                     const AudioOptions& options = {});
// Like open_audio(), for an untrusted file. The file cannot make FFmpeg open other files, as a playlist would. Messages
// call the file `name`.
FLUISTER_API std::unique_ptr<AudioSource> open_upload(const std::filesystem::path& path, std::string_view name,
                                                      const AudioOptions& options = {});
FLUISTER_API std::unique_ptr<AudioSource> open_standard_input(const AudioOptions& options = {});
// Decodes the contents of an audio or video file. `bytes` must outlive the result. Messages call the file `name`.
FLUISTER_API std::unique_ptr<AudioSource> open_audio_bytes(std::span<const std::byte> bytes, std::string_view name,
                                                           const AudioOptions& options = {});
FLUISTER_API std::unique_ptr<AudioSource> audio_from_samples(std::vector<float> samples);
// Like audio_from_samples(), but makes no copy, so `samples` must outlive the result.
FLUISTER_API std::unique_ptr<AudioSource> view_samples(std::span<const float> samples);

}  // namespace fluister
