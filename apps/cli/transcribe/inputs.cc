#include "transcribe/inputs.h"

#include <fmt/core.h>

#include <utility>

#include "fluister/error.h"
#include "fluister/text_file.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

std::string selection_of(const TranscribeCommand& command) {
  const auto describe = [](const char* name, bool is_all, std::optional<int> number) {
    if (is_all) return fmt::format("each {};", name);
    return number ? fmt::format("{} {};", name, *number) : "";
  };
  return describe("track", command.all_tracks, command.audio.track) +
         describe("channel", command.split_channels, command.audio.channel);
}

}  // namespace

Input::Input(const std::string& argument, const TranscribeCommand& command)
    : output_stem(argument == "-" ? "stdin" : std::filesystem::path(argument).stem()),
      argument_(argument),
      is_standard_input_(argument == "-"),
      command_(&command),
      audio_options_(command.audio) {
  audio_options_.cancellation = &interruption();
  provenance = Provenance(is_stream() ? "" : argument, command.options.clips, selection_of(command));
  provenance.settings = command.settings;
}

std::filesystem::path Input::path() const {
  return is_standard_input_ ? standard_input_path() : std::filesystem::path(argument_);
}

bool Input::is_stream() const {
  std::error_code ignored;
  return is_standard_input_ || std::filesystem::is_other(argument_, ignored);
}

void Input::check() const try { open_audio(argument_, audio_options_); } catch (const Error& error) {
  if (error.kind() != ErrorKind::bad_audio || !argument_.ends_with(".json")) throw;
  throw Error(error.kind(),
              fmt::format("{} is not audio. A transcript is converted only if every input is a JSON file.", name()));
}

Transcript Input::read_transcript(const WarningHandler& on_warning) {
  const std::string json = read_text_file(argument_);
  provenance.sound = SoundDigest();
  provenance.sound.read(*audio_from_samples({json.begin(), json.end()}));
  Transcript transcript = parse_transcript(json, name(), on_warning);
  transcript.recording = recording_name();
  return transcript;
}

void Input::open(WarningHandler on_warning) {
  on_warning_ = std::make_shared<WarningHandler>(std::move(on_warning));
  AudioOptions options = audio_options_;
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

std::vector<Input::Part> Input::parts() const {
  const std::size_t tracks = command_->all_tracks ? open_audio(argument_, audio_options_)->tracks().size() : 1;
  std::vector<Part> parts;
  for (int number = 0; std::cmp_less(number, tracks); ++number) {
    Part part = {command_->all_tracks ? number : audio_options_.track, audio_options_.channel};
    int channels = 0;
    try {
      channels = open_part(part)->channels();
    } catch (const Error& error) {
      if (!command_->all_tracks || error.kind() != ErrorKind::bad_audio) throw;
      part.failure = error.what();
    }
    if (!command_->split_channels || channels == 0) parts.push_back(part);
    for (int channel = 0; command_->split_channels && channel < channels; ++channel)
      parts.push_back({part.track, channel});
  }
  return parts;
}

std::unique_ptr<AudioSource> Input::open_part(const Part& part, WarningHandler on_warning) const {
  return open_audio(argument_, {part.track, part.channel, std::move(on_warning), audio_options_.cancellation});
}

ExistingOutput Input::inspect(const std::filesystem::path& output) {
  ExistingOutput existing = inspect_output(output, provenance, [this] { hash_audio(); });
  if (has_ambiguous_stem && existing.origin == ExistingOutput::Origin::unrecorded)
    existing.origin = ExistingOutput::Origin::other_sound;
  return existing;
}

// An input that cannot be read matches no existing output. Its error is reported later, when it is opened.
void Input::hash_audio() try {
  if (is_stream()) return;
  if (command_->converts) return static_cast<void>(read_transcript({}));
  for (const Part& part : parts()) {
    if (part.failure.empty()) provenance.sound.read(*open_part(part));
  }
} catch (const Error&) {
  provenance.sound = SoundDigest(command_->options.clips);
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
