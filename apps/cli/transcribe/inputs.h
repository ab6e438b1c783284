#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "fluister/audio.h"
#include "fluister/output_files.h"
#include "transcribe/console.h"

namespace fluister::cli {

class Input {
 public:
  using WarningHandler = std::function<void(std::string_view)>;

  // A track or a channel that is transcribed by itself.
  struct Part {
    std::optional<int> track;
    std::optional<int> channel;
    std::string failure;  // Why this track cannot be decoded, if it cannot.
  };

  // `argument` is a path, or "-" for standard input. `command` must outlive this object.
  Input(const std::string& argument, const TranscribeCommand& command);

  std::string name() const { return is_standard_input_ ? "standard input" : argument_; }
  std::filesystem::path path() const;

  // Whether the input can be read only once, like a pipe.
  bool is_stream() const;
  std::string recording_name() const { return output_stem.filename().string(); }  // For RTTM.

  // Throws if the file has no audio that can be decoded. The file is closed again afterwards.
  void check() const;

  // Reads an input that is a JSON transcript, and hashes it in place of audio.
  Transcript read_transcript(const WarningHandler& on_warning);

  // Opens the input now. take_audio() later returns the open source.
  void open(WarningHandler on_warning);
  // Returns the input's audio, and opens it first if necessary. From now on, warnings go to `on_warning`.
  std::unique_ptr<AudioSource> take_audio(WarningHandler on_warning);

  bool takes_main_track() const { return !audio_options_.track && !takes_all_tracks(); }
  bool takes_all_tracks() const { return command_->all_tracks; }
  bool splits_channels() const { return command_->split_channels; }
  // Returns the parts into which --track all and --split-channels divide the file. Without those flags there is one.
  std::vector<Part> parts() const;
  // Opens one part. The input must be a file, since this reads it again from the start.
  std::unique_ptr<AudioSource> open_part(const Part& part, WarningHandler on_warning = {}) const;

  // Finds out whether the file at `output` was made from this input. The first call that has to compare audio decodes
  // the whole input.
  ExistingOutput inspect(const std::filesystem::path& output);

  // The path of the output files relative to the output folder, without an extension.
  std::filesystem::path output_stem;
  // Whether another input may have used that stem in an earlier run. If so, an output that has no record cannot be
  // attributed to this input.
  bool has_ambiguous_stem = false;
  Provenance provenance;

 private:
  void hash_audio();

  std::string argument_;
  bool is_standard_input_;
  const TranscribeCommand* command_;
  AudioOptions audio_options_;
  // Shared with the audio source, so that take_audio() can redirect its warnings.
  std::shared_ptr<WarningHandler> on_warning_;
  std::unique_ptr<AudioSource> audio_;
};

// Passes the inputs that cannot be opened to `on_bad`, and returns the others. The first good input stays open.
//
// Only the first stream is checked, because the process that writes a later stream may be waiting until the first has
// been read. After an interruption, the remaining inputs are returned unchecked.
std::vector<Input> check_inputs(std::vector<Input> candidates, Console& console,
                                const std::function<void(const Input&, std::string_view message)>& on_bad);

}  // namespace fluister::cli
