#pragma once

#include <functional>
#include <optional>
#include <string>

#include "live/microphone.h"

namespace fluister::live {

struct Input {
  bool is_piped = false;
  std::optional<int> microphone;
  std::filesystem::path recording;  // A WAV file in which to save the microphone's audio. May be empty.
};

// Runs a live transcription from a microphone or from standard input.
//
// Another thread feeds the transcriber: miniaudio's audio thread, or a thread that reads standard input. The thread
// that calls run() runs the model and calls the listeners. Between updates it checks for the end of the input, a
// failure of the input, and Ctrl-C. Each of these stops the input, but the audio that is already buffered is still
// transcribed before run() returns.
class Session {
 public:
  // Opens the microphone at once, so that a failure is reported before a model is loaded.
  explicit Session(const Input& input);

  std::string input_name() const;

  struct Listeners {
    std::function<void()> on_start;  // Called once audio is being captured.
    std::function<void(const LiveUpdate&)> on_update;
    std::function<void(std::string_view)> on_note;
  };

  // If the input fails, the error is thrown after the last update. With a microphone, an exception from on_update is
  // delayed in the same way.
  void run(LiveTranscriber& transcriber, const Listeners& listeners);

 private:
  std::optional<Microphone> microphone_;
};

// The terminal line that shows the newest words. It is kept short, because a line that wraps cannot be redrawn.
class OpenLine {
 public:
  // Adds the committed words of `update`, and returns the lines that they complete.
  std::vector<std::string> accept(const LiveUpdate& update);
  const std::string& committed() const { return committed_; }

 private:
  std::string committed_;
};

}  // namespace fluister::live
