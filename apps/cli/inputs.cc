#include "inputs.h"

#include <utility>

#include "fluister/error.h"
#include "this_process.h"

namespace fluister::cli {

Input::Input(const std::string& argument, AudioOptions sound)
    : output_stem(argument == "-" ? "stdin" : std::filesystem::path(argument).stem()),
      argument_(argument),
      is_standard_input_(argument == "-"),
      sound_(std::move(sound)) {
  sound_.cancellation = &interruption();
}

std::filesystem::path Input::path() const {
  return is_standard_input_ ? standard_input_path() : std::filesystem::path(argument_);
}

bool Input::is_stream() const {
  std::error_code ignored;
  return is_standard_input_ || std::filesystem::is_other(argument_, ignored);
}

void Input::check() const { open_audio(argument_, sound_); }

void Input::open(WarningHandler on_warning) {
  on_warning_ = std::make_shared<WarningHandler>(std::move(on_warning));
  AudioOptions options = sound_;
  options.on_warning = [handler = on_warning_](std::string_view text) { (*handler)(text); };
  audio_ = is_standard_input_ ? open_standard_input(options) : open_audio(argument_, options);
}

std::unique_ptr<AudioSource> Input::take_audio(WarningHandler on_warning) {
  if (audio_) {
    *on_warning_ = std::move(on_warning);
  } else {
    open(std::move(on_warning));
  }
  return std::move(audio_);
}

std::unique_ptr<AudioSource> Input::open_channel(int channel, WarningHandler on_warning) const {
  return open_audio(argument_, {sound_.track, channel, std::move(on_warning), sound_.cancellation});
}

std::vector<Input> check_inputs(std::vector<Input> candidates, Console& console,
                                const std::function<void(const Input&, std::string_view message)>& on_bad) {
  std::vector<Input> inputs;
  bool has_open_stream = false;
  const auto is_bad = [&](Input& input) {
    console.begin({.label = "Opening " + input.name()});
    try {
      const bool is_stream = input.is_stream();
      if (is_stream ? !has_open_stream : inputs.empty()) {
        input.open([&console](std::string_view message) { console.warn(message); });
        has_open_stream = is_stream;
      } else if (!is_stream) {
        input.check();
      }
      return false;
    } catch (const Error& error) {
      if (interruption().requested()) return false;
      on_bad(input, error.what());
      return true;
    }
  };
  for (Input& input : candidates) {
    if (interruption().requested() || !is_bad(input)) inputs.push_back(std::move(input));
  }
  console.end();
  return inputs;
}

}  // namespace fluister::cli
