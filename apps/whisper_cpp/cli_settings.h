#pragma once

#include <optional>
#include <string>

#include "decoding_flags.h"
#include "fluister/transcribe_options.h"

namespace fluister::whisper_cpp {

// whisper-cli's exit codes. All other failures exit with 1.
inline constexpr int kExitInput = 2;
inline constexpr int kExitGrammar = 4;
inline constexpr int kExitInference = 10;

struct OutputChoice {
  bool txt = false, vtt = false, srt = false, wts = false, csv = false, json = false, full_json = false, lrc = false,
       scores = false;
};

struct CliSettings : DecodingSettings {
  Words inputs;
  Words output_names;
  EngineSettings engine;
  TranscribeOptions options;

  OutputChoice outputs;
  bool overwrite = false;
  std::string font = "/System/Library/Fonts/Supplemental/Courier New Bold.ttf";

  bool no_prints = false, print_colors = false, print_confidence = false, print_progress = false;
};

// Parses the command line, whose first word is the program's name. Returns none if it only asks for the help or the
// version.
std::optional<CliSettings> read_cli_settings(const Words& words);

}  // namespace fluister::whisper_cpp
