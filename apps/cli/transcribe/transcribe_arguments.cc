#include "transcribe/transcribe_arguments.h"

#include <algorithm>
#include <limits>

#include "failure.h"
#include "flag_values.h"
#include "fluister/text_file.h"
#include "shared_flags.h"

namespace fluister::cli {
namespace {

constexpr const char* kTranscribeHelp = R"(Usage: fluister [transcribe] [FLAGS] FILE|FOLDER...
       fluister live [FLAGS] [-]
       fluister serve [FLAGS]
       fluister models list | pull MODEL... | remove MODEL...
       fluister convert MODEL --to TYPE -o FILE
       fluister devices | verify | bench [op [OP]] [FLAGS]

Turns speech in audio or video files into text, with Whisper. The FILE - is standard input.
)";

constexpr const char* kSubtitles = "Subtitles";

void add_output_flags(Parser& parser, TranscribeCommand& command) {
  parser.start_group("Output files");
  parser.add("-f,--format", "LIST", "Any of txt,srt,vtt,lrc,tsv,csv,json [txt]", [&](const std::string& list) {
    for (const std::string_view name : split(list, ',')) {
      const OutputFormat format = parse_output_format(name);
      if (std::count(command.formats.begin(), command.formats.end(), format) == 0) command.formats.push_back(format);
    }
    if (command.destination == Destination::none) command.destination = Destination::folder;
  });
  parser.add("-o,--output-dir", "DIR", "Write DIR/<stem>.<format>; - is standard output [.]",
             [&](const std::string& folder) {
               command.folder = some_text(folder);
               command.destination = folder == "-" ? Destination::standard_output : Destination::folder;
             });
  parser.add_switch("--beside-input", "Write each input's files in its own folder, numbered if the name is taken",
                    [&] { command.beside_input = true; });
  parser.add_switch("--overwrite", "Replace a file that is in the way, without keeping it as NAME.bak",
                    [&] { command.overwrite = true; });
  parser.add_switch("--word-timestamps", "Time each word, as srt, vtt and lrc always do",
                    [&] { command.options.word_timestamps = true; });
}

void add_subtitle_flags(Parser& parser, SubtitleOptions& options) {
  parser.start_group(kSubtitles);
  parser.add("--max-line-width", "N", "Characters in a line [42]", options.max_line_width, parse_integer);
  parser.add("--max-line-count", "N", "Lines in a cue [2]", options.max_line_count, parse_integer);
  parser.add("--max-words", "N", "Words in a cue [any number]", options.max_words, parse_integer);
  parser.add("--max-cue-seconds", "X", "[7]", options.max_seconds, parse_number);
  parser.add_switch("--highlight-words", "Underline each word as it is spoken",
                    [&] { options.highlight_words = true; });
}

void add_bulk_flags(Parser& parser, TranscribeCommand& command) {
  parser.start_group("Many files");
  parser.add("--files-from", "FILE", "Inputs, one on each line; - is standard input", command.input_list, some_text);
  parser.add_switch("--skip-existing", "Write only the output files that are missing",
                    [&] { command.skip_existing = true; });
  parser.add_switch("--resume", "Skip the inputs that are done, and go on where a run stopped",
                    [&] { command.resume = true; });
  parser.add("--status", "FILE", "Write a line of JSON for each input; - is standard output", command.status,
             some_text);
}

struct Span {
  std::optional<double> offset;
  std::optional<double> duration;
};

void add_sound_flags(Parser& parser, TranscribeCommand& command, Span& span) {
  parser.start_group("Sound");
  parser.add("--track", "N", "The sound track, from 0, or all: each with a label [the main one]",
             [&](const std::string& track) {
               command.all_tracks = track == "all";
               command.audio.track = command.all_tracks ? std::nullopt : std::optional(parse_index(track));
             });
  parser.add("--channel", "N", "Only this channel, from 0 [all, mixed]", command.audio.channel, parse_index);
  parser.add_switch("--split-channels", "Transcribe each channel, and label its text",
                    [&] { command.split_channels = true; });
  parser.add("--offset", "TIME", "Start here: seconds, or such as 1:02:03 [0]", span.offset, parse_time);
  parser.add("--duration", "TIME", "Stop after so long [at the end]", span.duration, parse_time);
  parser.add("--clip-timestamps", "LIST", "Only these parts: START,END,START,END...", command.options.clips,
             parse_clips);
}

void add_text_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Steering the text");
  add_prompt_flags(parser, options);
  parser.add("--prefix", "TEXT", "The first words of the transcript", options.prefix, any_text);
  parser.add("--repetition-penalty", "X", "Above 1, repeating a token costs more [1]", options.repetition_penalty,
             parse_number);
  parser.add("--no-repeat-ngram-size", "N", "No run of N tokens twice in a window [0: no limit]",
             options.no_repeat_ngram_size, parse_integer);
  parser.add("--suppress-tokens", "LIST", "Ids to forbid; -1 is the non-speech signs, or none [-1]",
             [&](const std::string& list) {
               options.suppressed_tokens.clear();
               if (!list.empty() && list != "none") {
                 for (const std::string_view id : split(list, ','))
                   options.suppressed_tokens.push_back(parse_integer(id));
               }
               options.suppress_non_speech = std::erase(options.suppressed_tokens, -1) > 0;
             });
  parser.add("--suppress-regex", "PATTERN", "Forbid the tokens that it matches whole", options.suppressed_pattern,
             any_text);
  parser.add("--grammar", "FILE", "In GBNF: what the text of each window may be", [&](const std::string& path) {
    options.grammar = read_text_file(path) + '\n';  // So that an empty file is not taken for no grammar.
  });
  parser.add("--grammar-rule", "NAME", "Where it starts [root, or the first rule]", options.grammar_rule, some_text);
  parser.add("--grammar-penalty", "X", "For a token outside it [100]", options.grammar_penalty, parse_number);
}

void add_decoding_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Decoding");
  add_listening_flags(parser, options);
  parser.add_switch("--no-timestamps", "Do not ask the model for times", [&] { options.timestamps = false; });
  parser.add_switch("--tinydiarize", "Let a tinydiarize model mark speaker turns",
                    [&] { options.speaker_turns = true; });
  parser.add("--best-of", "N", "Samples at a higher temperature [5]", options.best_of, parse_integer);
  parser.add("--patience", "X", "Finished hypotheses to wait for, per beam [1]", options.patience, parse_number);
  parser.add("--beam-pruning", "NAME", "Drop beams that are far behind. Faster: on, off or auto [auto]",
             options.beam_pruning, parse_beam_pruning);
  parser.add("--disable-recovery", "RULES", "Turn off these recovery rules, to measure what they do",
             [&](const std::string& list) {
               for (const std::string_view rule : split(list, ',')) options.disabled_recovery_rules.emplace_back(rule);
             });
  parser.add("--length-penalty", "X", "From 0 to 1, or none [none]", options.length_penalty, parse_number_or_none);
  parser.add_switch("--no-previous-text", "Do not prompt a window with the text before it",
                    [&] { options.condition_on_previous_text = false; });
}

void add_window_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Windows");
  parser.add_switch("--sequential", "One window of a file at a time, as openai/whisper does",
                    [&] { options.sequential = true; });
  parser.add_switch("--no-vad", "No voice detection: listen to silences too", [&] { options.voice_detection = false; });
  parser.add("--stretch", "N", fmt::format("Windows in a row that pass on their text [{}]", options.stretch_windows),
             options.stretch_windows, parse_integer);
  parser.add("--padding", "NAME", "Of a short window: auto, full, or the faster frozen [auto]", options.padding,
             parse_padding);
  parser.add("--merging", "NAME", "Of frames that are alike: auto, off, or the faster on [auto]", options.merging,
             parse_merging);
}

void add_threshold_flags(Parser& parser, TranscribeOptions& options) {
  parser.add("--compression-ratio-threshold", "X", "Try again above this, or none [2.4]",
             options.compression_ratio_threshold, parse_number_or_none);
  parser.add("--log-probability-threshold,--logprob-threshold", "X", "Try again below this, or none [-1]",
             options.log_probability_threshold, parse_number_or_none);
  parser.add("--no-speech-threshold", "X", "Skip an improbable window above this, or none [0.6]",
             options.no_speech_threshold, parse_number_or_none);
}

void check_standard_streams(const TranscribeCommand& command) {
  if (std::count(command.inputs.begin(), command.inputs.end(), "-") + (command.input_list == "-" ? 1 : 0) > 1) {
    fail_usage("Standard input can be read only once. Give - once.");
  }
  if (command.destination != Destination::standard_output) return;
  if (command.status == "-") fail_usage("Standard output takes the status or the text. Give one of them a file.");
  if (command.formats.size() > 1) fail_usage("Standard output takes one format. Give --output-dir a folder.");
}

void settle_beside_input(const Parser& parser, TranscribeCommand& command) {
  if (parser.was_given("--output-dir")) parser.reject("Give --output-dir or --beside-input, but not both");
  if (std::count(command.inputs.begin(), command.inputs.end(), "-") > 0) {
    parser.reject("Standard input lies in no folder. Name one with -o");
  }
  command.destination = Destination::folder;
  command.folder.clear();
}

void settle_related_flags(const Parser& parser, const Span& span, TranscribeCommand& command) {
  TranscribeOptions& options = command.options;
  if (span.offset || span.duration) {
    if (!options.clips.empty()) parser.reject("Give --clip-timestamps, or --offset and --duration, but not both");
    const double start = span.offset.value_or(0);
    options.clips = {{start, start + span.duration.value_or(std::numeric_limits<double>::infinity())}};
  }
  if (command.beside_input) settle_beside_input(parser, command);
  if (command.split_channels && command.audio.channel)
    parser.reject("Give --channel or --split-channels, but not both");
  if (!options.grammar_rule.empty() && options.grammar.empty()) parser.reject("--grammar-rule needs --grammar");
  if ((command.skip_existing || command.resume) && command.destination != Destination::folder) {
    parser.reject("--skip-existing and --resume go by the output files. Name their folder with -o");
  }
  if (std::any_of(command.formats.begin(), command.formats.end(), is_subtitle_format)) {
    options.word_timestamps = true;
  } else if (const auto flag = parser.first_given(kSubtitles)) {
    parser.reject(fmt::format("{} needs --format srt, vtt or lrc", *flag));
  }
}

// The ignored flags do not change the text. If one is missing here, an interrupted run merely redoes more when it is
// resumed.
std::string settings_of(const Parser& parser, const TranscribeOptions& options) {
  const std::string flags =
      parser.given_flags({"--quiet", "--verbose", "--timings", "--threads", "--format", "--output-dir",
                          "--beside-input", "--overwrite", "--files-from", "--skip-existing", "--resume", "--status"});
  return flags + options.prompt + options.hotwords + options.grammar;  // These may have come from files.
}

}  // namespace

Command parse_transcribe(const Words& arguments, bool& quiet) {
  TranscribeCommand command;
  double temperature = 0;
  double increment = 0.2;
  Span span;
  Parser parser("fluister", kTranscribeHelp, quiet);
  parser.add_switch("--timings", "Show where the time went, on standard error", [&] { command.timings = true; });
  add_verbose_flag(parser, command.verbose);
  add_model_flags(parser, command.model, command.model_options);
  add_output_flags(parser, command);
  add_subtitle_flags(parser, command.subtitles);
  add_bulk_flags(parser, command);
  add_sound_flags(parser, command, span);
  add_decoding_flags(parser, command.options);
  add_text_flags(parser, command.options);
  add_window_flags(parser, command.options);
  parser.start_group("Temperature fallback");
  parser.add("--temperature", "X", "Of the first try [0]", temperature, parse_number);
  parser.add("--temperature-increment", "X", "Step up to 1; 0 turns the fallback off [0.2]", increment, parse_number);
  add_threshold_flags(parser, command.options);

  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  command.named_files = parser.named_files();
  command.inputs = parser.operands();
  if (command.inputs.empty() && command.input_list.empty()) parser.reject("Name an audio or video file");
  command.options.temperatures = rising_temperatures(temperature, increment);
  if (command.formats.empty()) command.formats = {OutputFormat::txt};
  command.settings = settings_of(parser, command.options);
  check_standard_streams(command);
  settle_related_flags(parser, span, command);
  return command;
}

}  // namespace fluister::cli
