#include "transcribe/job_report.h"

#include <fmt/core.h>

#include <utility>

#include "summary.h"
#include "this_process.h"

namespace fluister::cli {

JobReport::JobReport(const TranscribeCommand& command, Console& console, Subject subject)
    : command_(command),
      console_(console),
      subject_(subject),
      needs_heading_(subject_.is_one_of_many && prints_segments()) {
  so_far_.recording = subject_.input.recording_name();
  // A LanguageDetected event replaces this value.
  so_far_.language = command.options.language.empty() ? "en" : find_language_code(command.options.language);
  console_.begin({.label = "Opening " + subject_.input.name()});
}

void JobReport::show(const JobEvent& event) {
  std::visit([this](const auto& each) { this->handle(each); }, event);
}

std::string JobReport::finish(const Transcript& transcript) {
  console_.end();
  print_heading_once();
  std::optional<double> seconds;
  if (subject_.runs_alone) seconds = seconds_between(opened_, Clock::now());
  console_.note(fmt::format("{}: {}", subject_.input.name(), summarize(transcript, seconds)));
  if (!transcript.is_complete()) console_.mark_incomplete();
  print_transcript(transcript);
  return subject_.folder != nullptr ? subject_.folder->save(subject_.input, transcript) : "";
}

void JobReport::keep_finished_segments(const Placement& placement) {
  so_far_.placement = placement;
  console_.end();
  if (so_far_.segments.empty()) return;
  if (subject_.folder != nullptr) subject_.folder->save_partial(subject_.input, so_far_);
  print_transcript(so_far_);
}

void JobReport::handle(const Opened& opened) {
  opened_ = opened.time;
  // After an interruption a job may have no text, so its heading waits for the first segment.
  if (!interruption().requested()) print_heading_once();
  console_.begin({.label = subject_.input.name(),
                  .unit = Progress::Unit::audio_seconds,
                  .total = opened.expected_seconds,
                  .started = opened.time});
}

void JobReport::handle(const LanguageDetected& language) {
  so_far_.language = language.code;
  print_heading_once();
  console_.note(fmt::format("Detected language: {} ({:.0f}%)", language.code, language.probability * 100));
}

void JobReport::handle(const Segment& segment) {
  so_far_.segments.push_back(segment);
  so_far_.text += segment.text;
  so_far_.duration = segment.end;
  print_heading_once();
  if (prints_segments()) console_.print(format_segment(segment));
}

void JobReport::print_heading_once() {
  if (std::exchange(needs_heading_, false)) console_.print("==> " + plain_line(subject_.input.name()) + " <==\n");
}

void JobReport::print_transcript(const Transcript& transcript) {
  if (command_.destination != Destination::standard_output) return;
  console_.print(format_transcript(transcript, command_.formats.front(), command_.subtitles));
}

}  // namespace fluister::cli
