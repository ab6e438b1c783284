#include <fmt/core.h>

#include <exception>
#include <optional>
#include <utility>

#include "command.h"
#include "console.h"
#include "fluister/error.h"
#include "job_queue.h"
#include "job_report.h"
#include "model_loading.h"
#include "process.h"
#include "summary.h"
#include "timing_table.h"

namespace fluister::cli {
namespace {

JobQueue::Plan plan_jobs(const Model& model, std::vector<Input>& inputs, const TranscribeOptions& options) {
  const auto batch = static_cast<std::size_t>(model.info().batch_windows);
  const bool one_window_each = options.sequential || !options.voice_detection;
  return {.job_count = inputs.size(),
          .run = [&](std::size_t job,
                     const JobListener& listener) { return run_job(model, inputs[job], options, listener); },
          // While one batch is decoded, the next is read.
          .most_running = 2 * batch,
          .may_start_early =
              [&inputs, batch, one_window_each](std::size_t job, std::size_t running) {
                return one_window_each && running < batch && !inputs[job].is_stream();
              }};
}

// Follows the jobs in the order of the inputs.
class Transcriptions {
 public:
  // `folder` is null if no files are wanted.
  Transcriptions(const TranscribeCommand& command, Console& console, OutputFolder* folder, std::vector<Input> inputs)
      : command_(command),
        console_(console),
        folder_(folder),
        inputs_(std::move(inputs)),
        stems_(folder != nullptr ? folder->choose_stems(inputs_, command.inputs)
                                 : std::vector<std::string>(inputs_.size())) {}

  // A failure that ends the run is thrown only after the work of the other jobs is kept.
  void run(const Model& model) {
    const Clock::time_point start = Clock::now();
    JobQueue queue(plan_jobs(model, inputs_, command_.options));
    for (std::size_t job = 0; has_reader() && queue.has_job(); ++job) follow(job, queue, model);
    if (failure_) std::rethrow_exception(failure_);
    if (inputs_.size() == 1 || finished_ == 0 || !has_reader() || interruption().requested()) return;
    console_.note(fmt::format("In all, {} input{}: {}", finished_, finished_ == 1 ? "" : "s",
                              describe_work(audio_seconds_, seconds_between(start, Clock::now()))));
  }

 private:
  bool has_reader() const { return folder_ != nullptr || !console_.output_failed(); }

  void follow(std::size_t job, JobQueue& queue, const Model& model) {
    const std::string name = inputs_[job].name();
    JobReport report(command_, console_,
                     {.name = name, .folder = folder_, .stem = stems_[job], .runs_alone = inputs_.size() == 1});
    for (auto events = queue.take_events(); !events.empty(); events = queue.take_events()) {
      for (const JobEvent& event : events) report.show(event);
      if (!has_reader()) return console_.end();
    }
    Transcript transcript;
    try {
      transcript = queue.take_result();
    } catch (...) {
      report.keep_finished_segments({model.encode_device().name, model.decode_device().name});
      return handle_current_exception(name);
    }
    report.finish(transcript);
    ++finished_;
    audio_seconds_ += transcript.duration;
  }

  void handle_current_exception(const std::string& name) {
    try {
      throw;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) return;
      // Any other kind of failure would meet the next input too.
      if (error.kind() != ErrorKind::bad_audio && error.kind() != ErrorKind::file) return end_with_current_exception();
      const std::string_view message = error.what();
      const bool names_input = message.find(name) != std::string_view::npos;
      console_.error(names_input ? std::string(message) : fmt::format("{}: {}", name, message));
    } catch (...) {
      end_with_current_exception();
    }
  }

  void end_with_current_exception() {
    if (!failure_) failure_ = std::current_exception();
    interrupt_work();
  }

  const TranscribeCommand& command_;
  Console& console_;
  OutputFolder* folder_;
  std::vector<Input> inputs_;
  std::vector<std::string> stems_;
  int finished_ = 0;
  double audio_seconds_ = 0;
  std::exception_ptr failure_;
};

void show_timings(const Model& model, Console& console) {
  const Timings timings = model.timings();
  console.print_aside(format_timing_table(timings, model.measure_ceilings()) + format_decoder_counts(timings));
}

}  // namespace

void run(const TranscribeCommand& command, Console& console) {
  validate(command.options);
  check_device(command.model, command.model_options.device, console);
  std::optional<OutputFolder> folder;
  if (command.destination == Destination::folder) folder.emplace(command.folder, command.formats, console);
  std::vector<Input> inputs = check_inputs(command.inputs, console);
  if (inputs.empty()) return;
  Transcriptions transcriptions(command, console, folder ? &*folder : nullptr, std::move(inputs));
  const Model model = load_model(command.model, command.model_options, command.verbose, console);
  transcriptions.run(model);
  if (command.timings && !interruption().requested()) show_timings(model, console);
}

}  // namespace fluister::cli
