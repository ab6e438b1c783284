#pragma once

#include <string>

#include "command.h"
#include "transcribe/console.h"
#include "transcribe/job.h"
#include "transcribe/output_folder.h"

namespace fluister::cli {

// Turns the events and the result of one job into console output and files.
class JobReport {
 public:
  struct Subject {
    Input& input;
    OutputFolder* folder = nullptr;  // Null if no files are wanted.
    bool is_one_of_many = false;     // Whether the user gave several inputs.
    bool runs_alone = true;          // If false, jobs overlap in time, so no speed is reported for this one.
  };

  JobReport(const TranscribeCommand& command, Console& console, Subject subject);

  void show(const JobEvent& event);

  // The last call is one of these two. finish() returns the error if a file could not be written, or else an empty
  // string. keep_finished_segments() saves what a failed or interrupted job has produced.
  std::string finish(const Transcript& transcript);
  void keep_finished_segments(const Placement& placement);

 private:
  void handle(const Opened& opened);
  void handle(const LanguageDetected& language);
  void handle(const Segment& segment);
  void handle(const Advanced& advanced) { console_.advance(advanced.seconds); }
  void handle(const Note& note) { console_.note(note.message); }
  void handle(const Warning& warning) { console_.warn(warning.message); }

  bool prints_segments() const {
    return command_.destination != Destination::standard_output && command_.status != "-";
  }
  void print_heading_once();
  void print_transcript(const Transcript& transcript);

  const TranscribeCommand& command_;
  Console& console_;
  Subject subject_;
  bool needs_heading_;
  Clock::time_point opened_;
  Transcript so_far_;
};

}  // namespace fluister::cli
