#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "command.h"
#include "downloads.h"
#include "failure.h"
#include "model_loading.h"
#include "summary.h"
#include "this_process.h"
#include "timing_table.h"
#include "transcribe/console.h"
#include "transcribe/input_list.h"
#include "transcribe/job_queue.h"
#include "transcribe/job_report.h"
#include "transcribe/output_names.h"
#include "transcribe/status_log.h"

namespace fluister::cli {
namespace {

using Status = InputStatus::Kind;

// Runs a job for each input, and reports the results in the order of the inputs.
class Transcriptions {
 public:
  // Does every check that needs no model, so that mistakes are reported before a download.
  Transcriptions(const TranscribeCommand& command, Console& console)
      : command_(command), console_(console), inputs_(list_inputs(command, console)), has_many_(inputs_.size() > 1) {
    check_flags_against_inputs();
    if (command.destination == Destination::folder) {
      folder_.emplace(command, console);
      if (command.skip_existing || command.resume) console.begin({.label = "Looking for finished inputs"});
      choose_stems(command, inputs_, console);
    }
    status_.emplace(command.status, console);
    if (command.skip_existing || command.resume) skip_complete_inputs();
    if (!command.converts)
      inputs_ = check_inputs(std::move(inputs_), console,
                             [&](const Input& input, std::string_view message) { report_failure(input, message); });
    if (interruption().requested()) {
      for (const Input& input : std::exchange(inputs_, {})) status_->add({input.name(), Status::interrupted});
    }
    if (folder_) std::erase_if(inputs_, [&](const Input& input) { return !prepare_outputs(input); });
  }

  bool has_work() const { return !inputs_.empty(); }
  bool has_results() const { return finished_ > 0; }

  void log_failure_to_start(const Error& error) {
    for (const Input& input : inputs_) {
      status_->add(error.kind() == ErrorKind::cancelled ? InputStatus{input.name(), Status::interrupted}
                                                        : InputStatus{input.name(), Status::failed, error.what()});
    }
  }

  // A failure that ends the run is thrown only after the finished work of the other jobs has been saved.
  void run(const Model& model, const TranscribeOptions& options) {
    const Clock::time_point start = Clock::now();
    for (const Input& input : inputs_) {
      if (folder_ && !interruption().requested()) folder_->mark_pending(input);
    }
    JobQueue queue(plan_jobs(model, options));
    std::size_t job = 0;
    for (; has_working_output() && queue.has_job(); ++job) report_job(inputs_[job], queue, model);
    for (; job < inputs_.size(); ++job) status_->add({inputs_[job].name(), Status::interrupted});
    if (failure_) std::rethrow_exception(failure_);
    if (inputs_.size() == 1 || finished_ == 0 || !has_working_output() || interruption().requested()) return;
    console_.note(fmt::format("In all, {} input{}: {}", finished_, finished_ == 1 ? "" : "s",
                              describe_work(audio_seconds_, seconds_between(start, Clock::now()))));
  }

  // The work of run() for inputs that are transcripts already.
  void convert() {
    for (Input& input : inputs_) {
      try {
        Transcript transcript = input.read_transcript([&](std::string_view message) { console_.warn(message); });
        rename_speakers(transcript, command_.options.speakers.names);
        JobReport report(command_, console_, {input, folder_ ? &*folder_ : nullptr, has_many_, false});
        for (const Segment& segment : transcript.segments) {
          if (!folder_) report.show(segment);
        }
        add_result(input, report, transcript);
      } catch (const Error& error) {
        report_failure(input, error.what());
      }
    }
  }

 private:
  bool has_working_output() const { return folder_ || !console_.output_failed(); }

  void report_failure(const Input& input, std::string_view message) {
    console_.error(message);
    status_->add({input.name(), Status::failed, std::string(message)});
  }

  bool prepare_outputs(const Input& input) {
    try {
      folder_->prepare(input);
      return true;
    } catch (const Error& error) {
      report_failure(input, error.what());
      return false;
    }
  }

  void check_flags_against_inputs() const {
    const OutputFormat format = command_.formats.front();
    if (command_.destination == Destination::standard_output && has_many_ && format != OutputFormat::txt &&
        format != OutputFormat::json && format != OutputFormat::rttm) {
      fail_usage("Standard output takes {} of one input only. Give --output-dir a folder.", output_format_name(format));
    }
    if (command_.destination == Destination::standard_output && format == OutputFormat::docx &&
        can_redraw(Stream::output))
      fail_usage("A docx file cannot be shown in a terminal. Give --output-dir a folder.");
    for (const Input& input : inputs_) {
      if (!input.is_stream()) continue;
      if (command_.split_channels)
        fail_usage("--split-channels reads an input once for each channel. Save {} to a file first.", input.name());
      if (command_.all_tracks)
        fail_usage("--track all reads an input once for each track. Save {} to a file first.", input.name());
    }
  }

  void skip_complete_inputs() {
    std::vector<Input> left;
    for (Input& input : inputs_) {
      if (folder_->can_skip(input)) {
        status_->add(
            {.input = input.name(), .kind = Status::skipped, .outputs = output_paths(command_, input.output_stem)});
      } else {
        left.push_back(std::move(input));
      }
    }
    const std::size_t count = inputs_.size() - left.size();
    inputs_ = std::move(left);
    if (count > 0) console_.note(fmt::format("Skipping {} input{} whose outputs exist", count, count == 1 ? "" : "s"));
  }

  JobQueue::Plan plan_jobs(const Model& model, const TranscribeOptions& shared_options) {
    const auto batch = static_cast<std::size_t>(model.info().batch_windows);
    const bool one_window_each = command_.options.sequential || !command_.options.voice_detection;
    const auto run_one = [this, &model, &shared_options](std::size_t job, const JobListener& listener) {
      TranscribeOptions options = shared_options;
      options.first_text_soon = job == 0 && (can_redraw(Stream::output) || can_redraw(Stream::error));
      if (folder_) options.journal = folder_->begin_journal(inputs_[job]);
      const bool has_parts = command_.split_channels || command_.all_tracks;
      return (has_parts ? run_job_in_parts : run_job)(model, inputs_[job], std::move(options), listener);
    };
    return {.job_count = inputs_.size(),
            .run = run_one,
            // Twice the batch size, so that the next batch is read while one is decoded.
            .max_running = 2 * batch,
            .may_start_early = [this, batch, one_window_each](std::size_t job, std::size_t running) {
              return one_window_each && running < batch && !inputs_[job].is_stream();
            }};
  }

  void report_job(Input& input, JobQueue& queue, const Model& model) {
    const std::string name = input.name();
    JobReport report(command_, console_, {input, folder_ ? &*folder_ : nullptr, has_many_, inputs_.size() == 1});
    for (auto events = queue.take_events(); !events.empty(); events = queue.take_events()) {
      for (const JobEvent& event : events) report.show(event);
      if (has_working_output()) continue;
      console_.end();
      return status_->add({name, Status::interrupted});
    }
    Transcript transcript;
    try {
      transcript = queue.take_result();
    } catch (...) {
      report.keep_finished_segments({model.encode_device().name, model.decode_device().name});
      return status_->add(handle_current_exception(name));
    }
    add_result(input, report, transcript);
  }

  void add_result(Input& input, JobReport& report, const Transcript& transcript) {
    InputStatus status = {input.name(),
                          transcript.is_complete() ? Status::done : Status::incomplete,
                          report.finish(transcript),
                          {},
                          &transcript};
    if (!status.error.empty()) status.kind = Status::failed;
    if (status.error.empty() && folder_) status.outputs = output_paths(command_, input.output_stem);
    // Free the digest: it grows with the audio, and a run may have thousands of inputs.
    input.provenance.sound = SoundDigest();
    status_->add(status);
    ++finished_;
    audio_seconds_ += transcript.duration;
  }

  InputStatus handle_current_exception(const std::string& name) {
    try {
      throw;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) return {name, Status::interrupted};
      const std::string message = error.what();
      // Only audio and file errors are specific to one input. Any other error would recur, so it ends the run.
      if (error.kind() != ErrorKind::bad_audio && error.kind() != ErrorKind::file) {
        end_with_current_exception();
      } else {
        console_.error(message.find(name) != std::string::npos ? message : fmt::format("{}: {}", name, message));
      }
      return {name, Status::failed, message};
    } catch (const std::exception& error) {
      end_with_current_exception();
      return {name, Status::failed, error.what()};
    }
  }

  void end_with_current_exception() {
    if (!failure_) failure_ = std::current_exception();
    interrupt_work();
  }

  const TranscribeCommand& command_;
  Console& console_;
  std::vector<Input> inputs_;
  bool has_many_;
  std::optional<OutputFolder> folder_;  // None if no files are wanted.
  std::optional<StatusLog> status_;     // Opened after the output folder is created, since it may be in that folder.
  int finished_ = 0;
  double audio_seconds_ = 0;
  std::exception_ptr failure_;
};

void load_speakers(const TranscribeCommand& command, TranscribeOptions& options, Console& console) {
  const SpeakerModel model(resolve_speakers_with_progress(command.speaker_model, console),
                           command.model_options.device.threads);
  const AudioOptions reading = {.on_warning = [&](std::string_view message) { console.warn(message); },
                                .cancellation = &interruption()};
  for (const auto& [name, path] : command.voices)
    options.speakers.voices.push_back(model.learn_voice(name, *open_audio(path, reading), &interruption()));
  options.speaker_model = model;
}

void show_timings(const Model& model, Console& console) {
  const Timings timings = model.timings();
  console.print_to_stderr(format_timing_table(timings, model.measure_ceilings()) + format_decoder_counts(timings));
}

}  // namespace

void run(const TranscribeCommand& command, Console& console) {
  validate(command.options);
  validate(command.subtitles);
  if (command.converts) return Transcriptions(command, console).convert();
  check_device(command.model, command.model_options, console);
  Transcriptions transcriptions(command, console);
  if (!transcriptions.has_work()) return;
  TranscribeOptions options = command.options;
  const Model model = [&] {
    try {
      if (command.diarizes) load_speakers(command, options, console);
      return load_model(command.model, command.model_options, command.verbose, console);
    } catch (const Error& error) {
      transcriptions.log_failure_to_start(error);
      throw;
    }
  }();
  transcriptions.run(model, options);
  if (interruption().requested()) return;
  if (command.timings) show_timings(model, console);
  if (command.destination == Destination::none && command.status.empty() && transcriptions.has_results() &&
      !console.output_failed()) {
    console.note("The transcript was only printed. To save it, add -f txt or -f srt, and -o DIR to choose a folder.");
  }
}

}  // namespace fluister::cli
