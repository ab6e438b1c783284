#include <algorithm>
#include <filesystem>

#include "cli_input.h"
#include "engine_lines.h"
#include "file_contents.h"
#include "fluister/output.h"
#include "fluister/output_files.h"
#include "live_line.h"
#include "progress.h"
#include "summary.h"
#include "this_process.h"
#include "whisper_cpp_adapter/progress_reports.h"

namespace fluister::whisper_cpp {
namespace {

namespace fs = std::filesystem;

struct Format {
  bool OutputChoice::*wanted;
  const char* extension;
  const char* announcer;
  std::string (*format)(const Outcome&);
};

// The files are written in this order.
constexpr Format kFormats[] = {
    {&OutputChoice::txt, ".txt", "output_txt", format_txt},
    {&OutputChoice::vtt, ".vtt", "output_vtt", format_vtt},
    {&OutputChoice::srt, ".srt", "output_srt", format_srt},
    {&OutputChoice::wts, ".wts", "output_wts", format_karaoke},
    {&OutputChoice::csv, ".csv", "output_csv", format_csv},
    {&OutputChoice::json, ".json", "output_json", format_json},
    {&OutputChoice::lrc, ".lrc", "output_lrc", format_lrc},
    {&OutputChoice::scores, ".score.txt", "output_score", format_scores},
};

struct Job {
  std::string input;
  std::string output;  // Without an extension; "-" is standard output.
};

class WhisperCli {
 public:
  explicit WhisperCli(CliSettings settings) : settings_(std::move(settings)) {
    std::copy_if(std::begin(kFormats), std::end(kFormats), std::back_inserter(formats_),
                 [&](const Format& format) { return settings_.outputs.*format.wanted; });
  }

  int run() {
    const cli::Clock::time_point start = cli::Clock::now();
    const std::vector<Job> jobs = plan_jobs();
    if (jobs.empty()) return exit_code_;
    const Model model = load_model(settings_.engine.model, model_options_of(settings_.engine),
                                   settings_.no_prints ? Chatter::off : Chatter::on, kExitModel);
    if (keep_to_english(model, settings_)) {
      say(fmt::format("main: WARNING: {}", kKeptToEnglish));
      apply(settings_, settings_.options);
    }
    for (const Job& job : jobs) {
      Provenance source(job.input == "-" ? "" : job.input, settings_.options.clips);
      if (std::optional<CliInput> input = read(job.input)) write(transcribe(model, job, *input, source), job, source);
    }
    TimingBlock timings = timing_block_of(model.timings());
    timings.total = cli::seconds_between(start, cli::Clock::now());
    if (!settings_.no_prints) print_aside(format_timings(timings));
    return exit_code_;
  }

 private:
  void fail_for_now(int exit_code, std::string_view line) {
    say(line);
    exit_code_ = exit_code;
  }

  std::vector<Job> plan_jobs() {
    std::error_code ignored;
    std::vector<Job> jobs;
    for (std::size_t i = 0; i < settings_.inputs.size(); ++i) {
      const std::string& input = settings_.inputs[i];
      if (input != "-" && !fs::exists(input, ignored)) {
        fail_for_now(kExitInput, fmt::format("error: input file not found '{}'", input));
        continue;
      }
      const Words& names = settings_.output_names;
      jobs.push_back({input, i < names.size() && !names[i].empty() ? names[i] : input});
    }
    if (jobs.empty()) throw Exit(kExitInput, "no input files specified");
    if (settings_.outputs.wts && !fs::exists(settings_.font, ignored)) {
      fail_for_now(
          1, fmt::format("error: font not found at '{}', please specify a monospace font with -fp", settings_.font));
      std::erase_if(formats_, [](const Format& format) { return format.wanted == &OutputChoice::wts; });
    }
    std::erase_if(jobs, [&](const Job& job) { return !can_write(job); });
    return jobs;
  }

  bool can_write(const Job& job) {
    if (formats_.empty() || job.output == "-") return true;
    const std::error_code error = cli::try_writing_in(cli::whole_path(job.output).parent_path());
    if (error)
      fail_for_now(1, fmt::format("error: failed to open '{}{}' for writing: {}", job.output,
                                  formats_.front().extension, error.message()));
    return !error;
  }

  std::optional<CliInput> read(const std::string& name) {
    try {
      CliInput input(name);
      if (settings_.diarize) input.measure_channels();
      return input;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      fail_for_now(kExitInput, fmt::format("error: failed to read audio file '{}': {}", name, error.what()));
      return std::nullopt;
    }
  }

  void announce(const Outcome& outcome, std::int64_t samples) const {
    const TranscribeOptions& options = settings_.options;
    say_system_info(outcome.model);
    print_aside("\n");
    say(
        fmt::format("main: processing '{}' ({} samples, {:.1f} sec), {} threads, 1 processors, {} beams + best of {}, "
                    "lang = {}, task = {}, {}timestamps = {} ...",
                    outcome.input, samples, outcome.seconds, settings_.engine.threads, options.beam_size,
                    options.best_of, settings_.language, options.task == Task::translate ? "translate" : "transcribe",
                    options.speaker_turns ? "tdrz = 1, " : "", options.timestamps ? 1 : 0));
    if (settings_.print_colors || settings_.print_confidence) {
      say(settings_.print_colors
              ? "main: color scheme: red (low confidence), yellow (medium), green (high confidence)"
              : "main: confidence: highlighted (low confidence), underlined (medium), dim (high confidence)");
    }
    print_aside("\n");
  }

  std::function<void(double)> progress_printer(double seconds) const {
    return [this, seconds, shown = 0](double done) mutable {
      const int percent = percent_done(settings_.options, seconds, done).value_or(100);
      if (percent / 5 == shown / 5) return;
      shown = percent;
      say(fmt::format("whisper_print_progress_callback: progress = {:3}%", percent));
    };
  }

  // A failure to write to standard output is not fatal, because the output files can still be written.
  void print_live(std::string_view text) {
    try {
      if (can_print_) print(text);
    } catch (const Exit& exit) {
      if (formats_.empty()) throw;
      can_print_ = false;
      fail_for_now(exit.code, fmt::format("error: {}", exit.what()));
    }
  }

  Outcome transcribe(const Model& model, const Job& job, const CliInput& input, Provenance& source) {
    struct LanguageKnown {};
    Outcome outcome = {settings_, model, job.input, static_cast<double>(input.samples()) / kSampleRate};
    if (!settings_.no_prints) announce(outcome, input.samples());
    const bool is_live = job.output != "-" || formats_.empty();
    TranscribeOptions options = settings_.options;
    options.cancellation = &cli::interruption();
    options.on_warning = warn;
    if (!settings_.no_prints) options.on_note = say;
    if (is_live && settings_.print_progress) options.on_progress = progress_printer(outcome.seconds);
    options.on_language = [&](std::string_view code, double probability) {
      outcome.language = code;
      if (!settings_.no_prints) say(language_line(code, probability));
      if (settings_.detect_language) throw LanguageKnown();
    };
    options.on_segment = [&](const Segment& segment) {
      if (settings_.detect_language) return;
      const EntryOptions shape = {settings_.max_length, settings_.split_on_word, settings_.print_special};
      for (Entry& entry : entries_of(segment, model, shape)) {
        if (settings_.diarize) entry.speaker = input.loudness().louder_channel(entry.start, entry.end);
        if (is_live) print_live(fmt::format("{}{}", outcome.entries.empty() ? "\n" : "", live_line(entry, settings_)));
        outcome.entries.push_back(std::move(entry));
      }
    };
    try {
      if (settings_.detect_language && !model.info().multilingual) options.on_language("en", 1);
      const Transcript transcript = or_exit(kExitInference, "failed to process audio", [&] {
        return model.transcribe(*source.sound.watch(*input.open()), options);
      });
      if (options.on_progress) options.on_progress(outcome.seconds);
      if (!settings_.no_prints) say(fmt::format("fluister: {}", cli::summarize(transcript, std::nullopt)));
      // Wrappers wait for this line, so print it even if there was no speech to detect a language from.
      if (options.language.empty() && outcome.language.empty()) options.on_language(transcript.language, 0);
      outcome.language = transcript.language;
      outcome.is_complete = transcript.is_complete();
    } catch (const LanguageKnown&) {
      return outcome;
    }
    return outcome;
  }

  void write(const Outcome& outcome, const Job& job, const Provenance& source) {
    if (job.output == "-") {
      if (formats_.size() > 1) warn("Not appending multiple file formats to stdout");
      if (!formats_.empty()) print(formats_.front().format(outcome));
      return;
    }
    for (const Format& format : formats_) {
      const std::string path = job.output + format.extension;
      try {
        save_output(path, format.format(outcome), source,
                    {.overwrite = settings_.overwrite, .is_complete = outcome.is_complete, .on_warning = warn});
        say(fmt::format("{}: saving output to '{}'", format.announcer, path));
      } catch (const Error& error) {
        fail_for_now(1, fmt::format("error: {}", error.what()));
      }
    }
  }

  CliSettings settings_;
  std::vector<Format> formats_;
  int exit_code_ = 0;
  bool can_print_ = true;
};

}  // namespace
}  // namespace fluister::whisper_cpp

int main(int argument_count, char** arguments) {
  using namespace fluister::whisper_cpp;
  return run_program(argument_count, arguments, [](const Words& words) {
    std::optional<CliSettings> settings = read_cli_settings(words);
    return settings ? WhisperCli(*std::move(settings)).run() : 0;
  });
}
