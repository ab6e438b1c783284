#pragma once

#include <functional>
#include <optional>
#include <string>

#include "live/microphone.h"

namespace fluister::live {

struct Input {
  bool is_piped = false;
  std::optional<int> microphone;
  std::filesystem::path recording;  // Of the microphone.
};

// Live audio on its way to text. It ends with its input or with Ctrl-C, and then gives the words that are left.
class Session {
 public:
  // Opens the microphone already, so that it fails before a model is loaded.
  explicit Session(const Input& input);

  std::string input_name() const;

  struct Listeners {
    std::function<void()> on_start;  // The input is being heard.
    std::function<void(const LiveUpdate&)> on_update;
    std::function<void(std::string_view)> on_note;
  };

  // A failure of the input is thrown after the last update. With a microphone, so is one of on_update.
  void run(LiveTranscriber& transcriber, const Listeners& listeners);

 private:
  std::optional<Microphone> microphone_;
};

// The line of a terminal that shows the newest words. It is kept short, since one that wraps cannot be redrawn.
class OpenLine {
 public:
  // Returns the lines that are complete now.
  std::vector<std::string> accept(const LiveUpdate& update);
  const std::string& committed() const { return committed_; }

 private:
  std::string committed_;
};

}  // namespace fluister::live
