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

  // `argument` is a path, or "-" for standard input. `command` must outlive it.
  Input(const std::string& argument, const TranscribeCommand& command);

  std::string name() const { return is_standard_input_ ? "standard input" : argument_; }
  std::filesystem::path path() const;

  // Whether it can be read only once, as a pipe.
  bool is_stream() const;

  // Throws if a file has no sound that can be decoded. Leaves it closed.
  void check() const;

  // Opens it now, for take_audio() to return.
  void open(WarningHandler on_warning);
  // Later warnings go to `on_warning`, also if it is open already.
  std::unique_ptr<AudioSource> take_audio(WarningHandler on_warning);

  bool takes_main_track() const { return !sound_.track && !takes_all_tracks(); }
  bool takes_all_tracks() const { return command_->all_tracks; }
  bool splits_channels() const { return command_->split_channels; }
  // What --track all and --split-channels make of a file, in order. Without those flags, it is one part.
  std::vector<Part> parts() const;
  // Opens a file again.
  std::unique_ptr<AudioSource> open_part(const Part& part, WarningHandler on_warning = {}) const;

  // How the file at `output` relates to this input. The first call that needs the input's sound decodes it.
  ExistingOutput inspect(const std::filesystem::path& output);

  // Its output files' path in their folder, without an extension.
  std::filesystem::path output_stem;
  // Whether another input may have had that name in an earlier run. A file without a record then proves nothing.
  bool has_ambiguous_stem = false;
  Provenance provenance;

 private:
  void digest_sound();

  std::string argument_;
  bool is_standard_input_;
  const TranscribeCommand* command_;
  AudioOptions sound_;
  std::shared_ptr<WarningHandler> on_warning_;  // Shared with the audio.
  std::unique_ptr<AudioSource> audio_;
};

// Gives the bad inputs to `on_bad` and returns the others, of which the first stays open. Of the streams it tries only
// the first: the writer of a later one may be waiting until that is read. After an interruption it tries no more.
std::vector<Input> check_inputs(std::vector<Input> candidates, Console& console,
                                const std::function<void(const Input&, std::string_view message)>& on_bad);

}  // namespace fluister::cli
