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

// One of a file's sound tracks. The language and the title are the file's own text, and may be empty.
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

  // Fills `samples` and returns their count, which is smaller only at the end of the stream.
  virtual std::size_t read(std::span<float> samples) = 0;

  // The length that the container claims. Good for a progress bar only: headers can be wrong.
  virtual std::optional<double> expected_seconds() const { return std::nullopt; }

  // How many the sound had before it became mono.
  virtual int channels() const { return 1; }

  // The spans that were found unreadable so far, in order and not overlapping, in seconds on the timeline of the
  // samples that read() returns. Silence stands in for what is lost inside the stream, and losses that lie close
  // together share a span. The missing end of a file that was cut short lies after the last sample, and is known once
  // read() has reached the end. Losses that add up to less than half a second are not listed. If a file breaks off and
  // does not say how much is missing, the last span starts there and has no length.
  virtual std::vector<TimeRange> lost_spans() const { return {}; }

  // All sound tracks of the file, numbered as AudioOptions::track. Empty if the samples come from no file.
  virtual std::vector<SoundTrack> tracks() const { return {}; }
  // The number of the track that is being read.
  virtual int track() const { return 0; }
};

struct AudioOptions {
  // Both count from 0.
  std::optional<int> track;    // Among the sound tracks. None: the file's main one.
  std::optional<int> channel;  // None: all, mixed; but of two that would cancel, only the first.

  // Told, from within read(), of other sound tracks, of channels that cancel and of timestamps that jump. Lost sound
  // is told of once, when read() reaches the end.
  std::function<void(std::string_view)> on_warning;
  const Cancellation* cancellation = nullptr;
};

// Whether its extension is one of audio or video, for picking such files from a folder.
FLUISTER_API bool is_media_name(const std::filesystem::path& path);

// Decodes a local audio or video file as it is read. A file without decodable sound is refused here already.
// Limits: 64 channels, 1 to 3072 kHz. The first call turns off FFmpeg's log, for the whole process.
FLUISTER_API std::unique_ptr<AudioSource> open_audio(const std::filesystem::path& path,
                                                     const AudioOptions& options = {});
// For someone else's file: it cannot make FFmpeg open any other, as a playlist would. `name` is for messages.
FLUISTER_API std::unique_ptr<AudioSource> open_upload(const std::filesystem::path& path, std::string_view name,
                                                      const AudioOptions& options = {});
FLUISTER_API std::unique_ptr<AudioSource> open_standard_input(const AudioOptions& options = {});
// Like a file that holds `bytes`, which must outlive the result. `name` is for messages.
FLUISTER_API std::unique_ptr<AudioSource> open_audio_bytes(std::span<const std::byte> bytes, std::string_view name,
                                                           const AudioOptions& options = {});
FLUISTER_API std::unique_ptr<AudioSource> audio_from_samples(std::vector<float> samples);
// Makes no copy, so `samples` must outlive the result.
FLUISTER_API std::unique_ptr<AudioSource> view_samples(std::span<const float> samples);

}  // namespace fluister
