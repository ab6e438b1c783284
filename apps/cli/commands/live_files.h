#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "command.h"
#include "fluister/wav_writer.h"
#include "progress.h"

namespace fluister::cli {

// Saves what `fluister live` hears. The sound is written as it comes, and the transcript every few seconds, so that
// little is lost if the process is killed. Speech cannot be repeated, so a file that cannot be written is reported but
// stops nothing.
class LiveFiles {
 public:
  // Throws if a file's folder cannot be written, and changes nothing.
  static void check(const LiveCommand& command);
  // Moves existing files to backups.
  LiveFiles(const LiveCommand& command, Console& console);

  void add_audio(std::span<const float> samples);
  void add(const LiveUpdate& update);
  void finish(const Placement& placement);

 private:
  void save_transcript();

  const LiveCommand& command_;
  Console& console_;
  std::optional<WavWriter> audio_;
  Transcript transcript_ = {.language = kUnknownLanguage};
  bool is_in_segment_ = false;
  bool has_unsaved_words_ = false;
  bool has_failed_ = false;  // Whether the last save failed.
  Clock::time_point saved_;
};

}  // namespace fluister::cli
