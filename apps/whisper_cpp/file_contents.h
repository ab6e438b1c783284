#pragma once

#include <string>
#include <vector>

#include "cli_settings.h"
#include "whisper_cpp_adapter/entries.h"

// The contents of whisper-cli's output files.
namespace fluister::whisper_cpp {

struct Outcome {
  const CliSettings& settings;
  const Model& model;
  std::string input;
  double seconds = 0;
  std::string language;
  std::vector<Entry> entries;
  bool is_complete = true;
};

std::string format_txt(const Outcome& outcome);
std::string format_vtt(const Outcome& outcome);
std::string format_srt(const Outcome& outcome);
std::string format_csv(const Outcome& outcome);
std::string format_lrc(const Outcome& outcome);
std::string format_scores(const Outcome& outcome);
std::string format_json(const Outcome& outcome);
// A shell script in which FFmpeg draws each line, and marks each token as it is spoken.
std::string format_karaoke(const Outcome& outcome);

}  // namespace fluister::whisper_cpp
