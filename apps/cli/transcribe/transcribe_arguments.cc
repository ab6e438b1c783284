#include "transcribe/transcribe_arguments.h"

#include <algorithm>
#include <limits>

#include "desktop.h"
#include "failure.h"
#include "flag_values.h"
#include "fluister/text_file.h"
#include "shared_flags.h"

namespace fluister::cli {
namespace {

constexpr Help kTranscribeHelp = {.usage = R"(Usage: fluister [transcribe] [FLAGS] FILE|FOLDER...

Transcribes audio or video files, and prints the text. Files are written only if you
give -f or -o. The FILE - is standard input, and a FILE.json is a transcript to convert.
Other commands: live, serve, models, convert, devices, report, verify, bench.
)",
                                  .examples = R"(  fluister talk.mp3                          Print the transcript
  fluister talk.mp3 -f srt                   Also save subtitles as talk.srt
  fluister -m turbo -l nl recordings -o out  Transcribe a folder of Dutch audio into out/
)",
                                  .common_flags =
                                      "--model --language --format --output-dir --task --prompt --word-timestamps "
                                      "--diarize --resume --device --quiet"};

void add_output_flags(Parser& parser, TranscribeCommand& command) {
  parser.start_group("Output files");
  parser.add("-f,--format", "LIST", "Save txt,docx,md,html,srt,vtt,lrc,tsv,csv,json,rttm [none; txt with -o]",
             [&](const std::string& list) {
               for (const std::string_view name : split(list, ',')) {
                 const OutputFormat format = parse_output_format(name);
                 if (std::count(command.formats.begin(), command.formats.end(), format) == 0)
                   command.formats.push_back(format);
               }
               if (command.destination == Destination::none) command.destination = Destination::folder;
             });
  parser.add(
      "-o,--output-dir", "DIR",
      "Save in DIR, or as a file such as new.srt with -f srt; - is standard output [none; the current folder with -f]",
      [&](const std::string& folder) {
        command.folder = some_text(folder);
        command.destination = folder == "-" ? Destination::standard_output : Destination::folder;
      });
  parser.add_switch("--beside-input", "Save the outputs next to each input, with a number if the name is taken",
                    [&] { command.beside_input = true; });
  parser.add_switch("--overwrite", "Replace an existing file without keeping it as NAME.bak",
                    [&] { command.overwrite = true; });
  parser.add_switch("--paragraphs", "Write txt as a document, with a title and paragraphs",
                    [&] { command.subtitles.paragraphs = true; });
  parser.add_switch("--word-timestamps", "Compute the time of each word; always on for srt, vtt and lrc",
                    [&] { command.options.word_timestamps = true; });
}

void add_speaker_flags(Parser& parser, TranscribeCommand& command) {
  DiarizeOptions& options = command.options.speakers;
  parser.start_group("Speakers");
  parser.add_switch("--diarize", "Label who says what", [&] { command.diarizes = true; });
  parser.add("--speakers", "N", "Number of speakers, or a range such as 2-4; implies --diarize [found from the audio]",
             [&](const std::string& count) {
               parse_speaker_count(count, options);
               command.diarizes = true;
             });
  parser.add("--speaker-names", "LIST",
             "Names of the speakers in order of appearance, or of the channels or tracks [Speaker 1, Speaker 2...]",
             [&](const std::string& list) {
               options.names.clear();
               for (const std::string_view name : split(list, ',')) options.names.push_back(plain_line(name));
             });
  parser.add("--voice", "NAME=FILE",
             "Recognize this person from a sample of their speech; may be repeated, and implies --diarize",
             [&](const std::string& pair) {
               const std::size_t sign = pair.find('=');
               if (sign == 0 || sign == std::string::npos || sign + 1 == pair.size())
                 fail_usage("'{}' is not NAME=FILE.", pair);
               command.voices.push_back({pair.substr(0, sign), pair.substr(sign + 1)});
               command.diarizes = true;
             });
  add_speaker_model_flag(parser, command.speaker_model);
}

void add_bulk_flags(Parser& parser, TranscribeCommand& command) {
  parser.start_group("Many files");
  parser.add("--files-from", "FILE", "Read the inputs from FILE, one on each line; - is standard input",
             command.input_list, some_text);
  parser.add_switch("--skip-existing", "Write only the output files that are missing",
                    [&] { command.skip_existing = true; });
  parser.add_switch("--resume", "Skip finished inputs, and continue where an interrupted run stopped",
                    [&] { command.resume = true; });
  parser.add("--status", "FILE", "Write a line of JSON for each input; - is standard output", command.status,
             some_text);
}

struct Span {
  std::optional<double> offset;
  std::optional<double> duration;
};

void add_audio_flags(Parser& parser, TranscribeCommand& command, Span& span) {
  parser.start_group("Audio");
  parser.add("--track", "N", "Audio track, counted from 0; all transcribes and labels each track [the main track]",
             [&](const std::string& track) {
               command.all_tracks = track == "all";
               command.audio.track = command.all_tracks ? std::nullopt : std::optional(parse_index(track));
             });
  parser.add("--channel", "N", "Use only this channel, counted from 0 [a mix of all channels]", command.audio.channel,
             parse_index);
  parser.add_switch("--split-channels", "Transcribe each channel separately, and label its text",
                    [&] { command.split_channels = true; });
  parser.add("--offset", "TIME", "Start at this time, in seconds or as 1:02:03 [0]", span.offset, parse_time);
  parser.add("--duration", "TIME", "Transcribe only this much audio [up to the end]", span.duration, parse_time);
  parser.add("--clip-timestamps", "LIST", "Transcribe only these spans: START,END,START,END...", command.options.clips,
             parse_clips);
}

void add_text_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Steering the text");
  add_prompt_flags(parser, options);
  parser.add("--prefix", "TEXT", "Force the transcript to start with this text", options.prefix, any_text);
  parser.add("--repetition-penalty", "X", "A value above 1 makes repeated tokens less likely [1]",
             options.repetition_penalty, parse_number);
  parser.add("--no-repeat-ngram-size", "N",
             "Forbid any sequence of N tokens to repeat within a window; 0 turns this off [0]",
             options.no_repeat_ngram_size, parse_integer);
  parser.add("--suppress-tokens", "LIST", "Token ids to forbid, or none; -1 stands for the non-speech symbols [-1]",
             [&](const std::string& list) {
               options.suppressed_tokens.clear();
               if (!list.empty() && list != "none") {
                 for (const std::string_view id : split(list, ','))
                   options.suppressed_tokens.push_back(parse_integer(id));
               }
               options.suppress_non_speech = std::erase(options.suppressed_tokens, -1) > 0;
             });
  parser.add("--suppress-regex", "PATTERN", "Forbid every token whose whole text matches this regular expression",
             options.suppressed_pattern, any_text);
  parser.add("--grammar", "FILE", "GBNF grammar that the text of each window should follow",
             [&](const std::string& path) {
               // The newline makes an empty file an error, rather than the same as no grammar.
               options.grammar = read_text_file(path) + '\n';
             });
  parser.add("--grammar-rule", "NAME", "Start rule of the grammar [root, or the first rule]", options.grammar_rule,
             some_text);
  parser.add("--grammar-penalty", "X", "Subtracted from the logit of a token that breaks the grammar [100]",
             options.grammar_penalty, parse_number);
}

void add_decoding_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Decoding");
  add_basic_decoding_flags(parser, options);
  parser.add_switch("--no-timestamps", "Decode without timestamp tokens", [&] { options.timestamps = false; });
  parser.add_switch("--tinydiarize", "Mark speaker turns; needs a tinydiarize model",
                    [&] { options.speaker_turns = true; });
  parser.add("--best-of", "N", "Number of candidates to sample at a temperature above 0 [5]", options.best_of,
             parse_integer);
  parser.add("--patience", "X", "Beam search patience: finished hypotheses to wait for, per beam [1]", options.patience,
             parse_number);
  parser.add("--beam-pruning", "NAME",
             "Drop beams that are far behind the best. Faster, but may change a word: on, off or auto [auto]",
             options.beam_pruning, parse_beam_pruning);
  parser.add("--disable-recovery", "RULES",
             "Turn off these comma-separated rules against repetition, missed speech and hallucination, to measure "
             "their effect",
             [&](const std::string& list) {
               for (const std::string_view rule : split(list, ',')) options.disabled_recovery_rules.emplace_back(rule);
             });
  parser.add("--length-penalty", "X",
             "Length penalty from 0 to 1; none ranks hypotheses by mean log probability [none]", options.length_penalty,
             parse_number_or_none);
  parser.add_switch("--no-previous-text", "Do not prompt a window with the text before it",
                    [&] { options.condition_on_previous_text = false; });
}

void add_window_flags(Parser& parser, TranscribeOptions& options) {
  parser.start_group("Windows");
  parser.add_switch("--sequential", "Decode one window of a file at a time, as openai/whisper does",
                    [&] { options.sequential = true; });
  parser.add_switch("--no-vad", "Turn off voice activity detection (VAD), and transcribe silence too",
                    [&] { options.voice_detection = false; });
  parser.add("--stretch", "N",
             fmt::format("Decode windows in groups of N, each prompted with the text before it in its group [{}]",
                         options.stretch_windows),
             options.stretch_windows, parse_integer);
  parser.add("--padding", "NAME",
             "How to encode the padding of a window under 30 s: full, frozen or auto. frozen reuses precomputed "
             "padding, which is faster but may change a word [auto]",
             options.padding, parse_padding);
  parser.add("--merging", "NAME", "Merge similar encoder frames. Faster, but may change a word: on, off or auto [auto]",
             options.merging, parse_merging);
}

void add_threshold_flags(Parser& parser, TranscribeOptions& options) {
  parser.add("--compression-ratio-threshold", "X",
             "Retry a window whose text has a higher compression ratio, or none [2.4]",
             options.compression_ratio_threshold, parse_number_or_none);
  parser.add("--log-probability-threshold,--logprob-threshold", "X",
             "Retry a window whose mean log probability is lower, or none [-1]", options.log_probability_threshold,
             parse_number_or_none);
  parser.add("--no-speech-threshold", "X",
             "Skip a window whose no-speech probability is higher, if it also fails the log probability threshold, or "
             "none [0.6]",
             options.no_speech_threshold, parse_number_or_none);
}

void check_standard_streams(const TranscribeCommand& command) {
  if (std::count(command.inputs.begin(), command.inputs.end(), "-") + (command.input_list == "-" ? 1 : 0) > 1) {
    fail_usage("Standard input can be read only once. Give - once.");
  }
  if (command.destination != Destination::standard_output) return;
  if (command.status == "-")
    fail_usage("The status and the transcript cannot both go to standard output. Send one of them to a file.");
  if (command.formats.size() > 1) fail_usage("Standard output takes one format. Give --output-dir a folder.");
}

void resolve_beside_input(const Parser& parser, TranscribeCommand& command) {
  if (parser.was_given("--output-dir")) parser.reject("Give --output-dir or --beside-input, but not both");
  if (std::count(command.inputs.begin(), command.inputs.end(), "-") > 0) {
    parser.reject("--beside-input needs a file, not standard input. Use --output-dir");
  }
  command.destination = Destination::folder;
  command.folder.clear();
}

// Lets `-f srt -o new.srt` name a file. In every other case -o names a folder, so that a run never has to put several
// outputs in one file.
void resolve_output_file(TranscribeCommand& command) {
  const std::filesystem::path path = command.folder;
  if (command.formats.size() != 1 || command.inputs.size() != 1 || !command.input_list.empty()) return;
  if (path.extension() != fmt::format(".{}", output_format_name(command.formats.front()))) return;
  const std::vector<std::string> inputs = expand_wildcards(command.inputs.front());
  std::error_code ignored;
  if (inputs.size() != 1 || std::filesystem::is_directory(inputs.front(), ignored)) return;
  if (std::filesystem::is_directory(path, ignored)) return;
  command.output_stem = path.stem();
  command.folder = path.has_parent_path() ? path.parent_path() : ".";
}

// Channels and tracks that are transcribed separately are speakers already.
void resolve_speaker_flags(const Parser& parser, TranscribeCommand& command) {
  if (command.converts) return;
  for (const VoiceSample& voice : command.voices) command.named_files.push_back(voice.path.string());
  if (command.split_channels || command.all_tracks) {
    if (command.diarizes)
      parser.reject("Speakers are found in one track at a time. Leave out --split-channels and --track all");
  } else if (parser.was_given("--speaker-names") || std::ranges::count(command.formats, OutputFormat::rttm) > 0) {
    command.diarizes = true;
  }
  if (!command.diarizes && !command.speaker_model.empty()) parser.reject("--speaker-model needs --diarize");
}

void resolve_conversion(const Parser& parser, TranscribeCommand& command) {
  const auto is_json = [](const std::string& input) { return lower_case(input).ends_with(".json"); };
  command.converts = std::ranges::any_of(command.inputs, is_json);
  if (!command.converts) return;
  if (!std::ranges::all_of(command.inputs, is_json) || !command.input_list.empty()) {
    // The JSON files then each get an error, and the others are still transcribed.
    command.converts = false;
    return;
  }
  for (const char* flag : {"--diarize", "--speakers", "--voice", "--speaker-model", "--task", "--language", "--track",
                           "--channel", "--split-channels", "--offset", "--duration", "--clip-timestamps"}) {
    if (parser.was_given(flag))
      parser.reject(fmt::format("{} needs the recording, but a JSON transcript is only converted", flag));
  }
}

void resolve_related_flags(const Parser& parser, const Span& span, TranscribeCommand& command) {
  TranscribeOptions& options = command.options;
  if (span.offset || span.duration) {
    if (!options.clips.empty()) parser.reject("Give --clip-timestamps, or --offset and --duration, but not both");
    const double start = span.offset.value_or(0);
    options.clips = {{start, start + span.duration.value_or(std::numeric_limits<double>::infinity())}};
  }
  if (command.beside_input) resolve_beside_input(parser, command);
  if (command.destination == Destination::folder) resolve_output_file(command);
  if (command.split_channels && command.audio.channel)
    parser.reject("Give --channel or --split-channels, but not both");
  if (!options.grammar_rule.empty() && options.grammar.empty()) parser.reject("--grammar-rule needs --grammar");
  if ((command.skip_existing || command.resume) && command.destination != Destination::folder) {
    parser.reject("--skip-existing and --resume need output files to check. Name their folder with -o");
  }
  if (command.subtitles.paragraphs &&
      (command.destination == Destination::none || std::ranges::count(command.formats, OutputFormat::txt) == 0))
    parser.reject("--paragraphs needs --format txt");
  if (std::any_of(command.formats.begin(), command.formats.end(), is_subtitle_format)) {
    options.word_timestamps = true;
  } else if (const auto flag = parser.first_given(kSubtitles)) {
    parser.reject(fmt::format("{} needs --format srt, vtt or lrc", *flag));
  }
}

// Returns a description of the settings that can change the text, which --resume compares between runs. The flags
// listed here cannot change the text. If one is missing from the list, a resumed run only repeats more work.
std::string settings_of(const Parser& parser, const TranscribeOptions& options) {
  const std::string flags =
      parser.given_flags({"--quiet", "--verbose", "--timings", "--threads", "--format", "--output-dir",
                          "--beside-input", "--overwrite", "--files-from", "--skip-existing", "--resume", "--status"});
  // Include the contents, since the flags may only name files.
  return flags + options.prompt + options.hotwords + options.grammar;
}

}  // namespace

Command parse_transcribe(const Words& arguments, bool& quiet) {
  TranscribeCommand command;
  double temperature = 0;
  double increment = 0.2;
  Span span;
  Parser parser("fluister", kTranscribeHelp, quiet);
  parser.add_switch("--timings",
                    "Show the time of each stage, and how often each recovery rule applied, on standard error",
                    [&] { command.timings = true; });
  add_verbose_flag(parser, command.verbose);
  add_model_flags(parser, command.model, command.model_options);
  add_output_flags(parser, command);
  add_subtitle_flags(parser, command.subtitles);
  add_speaker_flags(parser, command);
  add_bulk_flags(parser, command);
  add_audio_flags(parser, command, span);
  add_decoding_flags(parser, command.options);
  add_text_flags(parser, command.options);
  add_window_flags(parser, command.options);
  parser.start_group("Temperature fallback");
  parser.add("--temperature", "X", "Temperature of the first attempt, from 0 to 1 [0]", temperature, parse_number);
  parser.add("--temperature-increment", "X",
             "Raise the temperature by this much for each retry, up to 1; 0 turns the fallback off [0.2]", increment,
             parse_number);
  add_threshold_flags(parser, command.options);

  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  command.named_files = parser.named_files();
  command.inputs = parser.operands();
  if (command.inputs.empty() && command.input_list.empty()) parser.reject("Name an audio or video file");
  command.options.temperatures = rising_temperatures(temperature, increment);
  if (command.formats.empty()) command.formats = {OutputFormat::txt};
  command.settings = settings_of(parser, command.options);
  check_standard_streams(command);
  resolve_conversion(parser, command);
  resolve_related_flags(parser, span, command);
  resolve_speaker_flags(parser, command);
  return command;
}

}  // namespace fluister::cli
