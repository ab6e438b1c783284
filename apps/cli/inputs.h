#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "console.h"
#include "fluister/audio.h"

namespace fluister::cli {

class Input {
 public:
  using WarningHandler = std::function<void(std::string_view)>;

  // `argument` is a path, or "-" for standard input. Of `sound`, the track and the channel are used.
  Input(const std::string& argument, AudioOptions sound);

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
  // Opens a file again.
  std::unique_ptr<AudioSource> open_channel(int channel, WarningHandler on_warning) const;

  // Its output files' path in their folder, without an extension.
  std::filesystem::path output_stem;

 private:
  std::string argument_;
  bool is_standard_input_;
  AudioOptions sound_;
  std::shared_ptr<WarningHandler> on_warning_;  // Shared with the audio.
  std::unique_ptr<AudioSource> audio_;
};

// Gives the bad inputs to `on_bad` and returns the others, of which the first stays open. Of the streams it tries only
// the first: the writer of a later one may be waiting until that is read. After an interruption it tries no more.
std::vector<Input> check_inputs(std::vector<Input> candidates, Console& console,
                                const std::function<void(const Input&, std::string_view message)>& on_bad);

}  // namespace fluister::cli
