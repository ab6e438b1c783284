#pragma once

#include <string>

#include "command.h"
#include "transcribe/console.h"
#include "transcribe/job.h"
#include "transcribe/output_folder.h"

namespace fluister::cli {

// All that the user gets of one job: lines on the console, and files.
class JobReport {
 public:
  struct Subject {
    Input& input;
    OutputFolder* folder = nullptr;  // Null if no files are wanted.
    bool is_one_of_many = false;     // Of the inputs that were asked for.
    bool runs_alone = true;          // Or else it shares its time with others, and has no speed of its own.
  };

  JobReport(const TranscribeCommand& command, Console& console, Subject subject);

  void show(const JobEvent& event);

  // One of these two comes last. The first returns why a file was not written, if so.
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
  void print_whole(const Transcript& transcript);

  const TranscribeCommand& command_;
  Console& console_;
  Subject subject_;
  bool needs_heading_;
  Clock::time_point opened_;
  Transcript so_far_;
};

}  // namespace fluister::cli
